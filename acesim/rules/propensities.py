"""Propensities, stored so that an update touches one number and nothing leaves a float's range.

A trader's propensity for action j is

    q_j = (weight_j + base) / unit

What happens to every action alike goes into `base` and `unit`, so only the chosen action's weight
changes. Weights are also summed in blocks, so that a choice reads the sums and then one block.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np

from acesim.core.arrays import Bools, Floats, Integers
from acesim.core.needs import Feedback
from acesim.core.rule import Rule, Setting
from acesim.rules.propensity_kernel import BLOCK, STRIDE, TOTAL, reinforce_and_choose

# Between two rescalings a unit may grow or shrink by this factor.
DRIFT = 1e60
# A weight may shrink by far less, because its block's running sum keeps its old rounding errors.
SHRINKAGE = 1e4
# Propensities beyond this factor of 1 are held there. No payoff can tell the difference: it is
# lost against the one, and swamps the other.
EXTREME = 1e100
# A weight this far below the largest is zero, before it becomes a slow denormal.
NEGLIGIBLE = 1e-200


class Update(NamedTuple):
    """q ← keeps × q + earns × r, for the chosen action and for the others.

    A term may differ between traders only with their number of actions.
    """

    chosen_keeps: float | Floats
    chosen_earns: float | Floats
    others_keep: float | Floats
    others_earn: float | Floats


class PropensityRule(Rule):
    """A rule whose state is a propensity for each action, changed by an `Update`."""

    scratch = ("proportional_choice",)

    weights: Floats  # [traders, runs, actions]: a block lies together in memory
    block_sums: Floats  # [blocks in whole strides and then their total, traders, runs]
    bases: Floats  # [traders, runs]
    units: Floats  # [traders, runs]
    proportional_choice: Integers  # [traders, runs]: the next action, drawn from `shares`

    def read_market(self, setting: Setting) -> None:
        losses = np.minimum(self.lowest_payoff, 0.0)
        self._origin = losses[:, None] if losses.any() else None

    def declare_propensities(self, initial: Floats, update: Update) -> None:
        """Call this in `setup`, with `initial` as [traders, max_actions]."""
        blocks = -(-self.max_actions // BLOCK)
        padded = np.pad(initial, ((0, 0), (0, blocks * BLOCK - self.max_actions)))
        weights, units = padded[:, None], np.ones((self.traders, 1))
        sums = np.zeros((-(-blocks // STRIDE) * STRIDE + 1, self.traders, 1))
        _normalise(weights, units, sums)
        self.state("weights", padded.shape, weights[:, 0], run_axis=1)
        self.state("block_sums", sums.shape[:2], sums[:, :, 0])
        self.state("bases", self.traders)
        self.state("units", self.traders, units[:, 0])
        self.state("proportional_choice", self.traders, dtype=np.int64)

        starts = np.flatnonzero(np.diff(self.action_counts, prepend=0))
        ends = np.append(starts[1:], self.traders)
        self._segments = np.column_stack([starts, ends, self.action_counts[starts]])

        keeps, earns, others_keep, others_earn = (np.full(self.traders, term) for term in update)
        # Forgetting everything cannot be written as a change of unit, so it is done outright.
        self._forgetful = others_keep < 1 / DRIFT
        self._any_forgetful = bool(self._forgetful.any())
        growth = 1 / np.where(self._forgetful, 1.0, others_keep)
        self._coefficients = np.column_stack(
            [growth, keeps * growth, earns - others_earn, others_earn]
        )
        drift = np.abs(np.log(growth)).max() / np.log(DRIFT)
        shrinkage = -np.log(np.maximum(keeps * growth, 1 / DRIFT)).min() / np.log(SHRINKAGE)
        self._rescale_every = max(1, int(1 / max(drift, shrinkage, 1e-4)))
        nobody = np.zeros((self.traders, self.runs), bool)
        self._advance(nobody.astype(np.int64), nobody.astype(float), 0.0, nobody)

    def reinforce(self, feedback: Feedback, from_lowest_payoff: bool) -> None:
        """Apply the update to the active traders."""
        if self._any_forgetful:
            wiped = feedback.active & self._forgetful[:, None]
            self.weights[wiped] = self.bases[wiped] = 0.0
            self.block_sums[:, wiped] = 0.0
            self.units[wiped] = 1.0
        rewards = np.ascontiguousarray(feedback.payoff, float)
        if from_lowest_payoff and self._origin is not None:
            rewards = rewards - self._origin
        self._advance(
            feedback.action, rewards, 0.0 if from_lowest_payoff else -np.inf, feedback.active
        )
        # By the round, not by need: when a run is rescaled must not depend on its batch.
        if self.round % self._rescale_every == 0:
            self._rescale()

    def _advance(self, actions: Integers, rewards: Floats, least: float, active: Bools) -> None:
        reinforce_and_choose(
            self.weights,
            self.block_sums,
            self.bases,
            self.units,
            self._segments,
            self._coefficients,
            actions,
            rewards,
            least,
            active,
            self.random.uniform("choice"),
            self.proportional_choice,
        )

    def propensities(self) -> Floats:
        """q, as [traders, max_actions, runs]."""
        return self._levels() / self.units[:, None]

    def shares(self) -> Floats:
        """q_j / Σ q, as [traders, max_actions, runs]; uniform where every q is 0."""
        levels = np.maximum(self._levels(), 0.0)
        levels += self.has_action[:, :, None] & ~levels.any(axis=1, keepdims=True)
        # cumsum adds in order, where sum would pair terms differently in a batch of one.
        return levels / levels.cumsum(axis=1)[:, -1:]

    def _levels(self) -> Floats:
        weights = self.weights[:, :, : self.max_actions].transpose(0, 2, 1)
        levels = np.add(weights, self.bases[:, None], order="C")
        levels *= self.has_action[:, :, None]
        return levels

    def _rescale(self) -> None:
        self.weights[:, :, : self.max_actions] += self.bases[:, :, None] * self.has_action[:, None]
        self.bases[:] = 0.0
        _normalise(self.weights, self.units, self.block_sums)


def _normalise(weights: Floats, units: Floats, block_sums: Floats) -> None:
    """Bring each trader's largest weight to 1, and sum its blocks afresh."""
    largest = np.abs(weights).max(axis=2)
    weights /= np.where(largest > 0, largest, 1.0)[:, :, None]
    weights[np.abs(weights) < NEGLIGIBLE] = 0.0
    units /= np.maximum(largest, units / EXTREME)
    np.maximum(units, 1 / EXTREME, out=units)
    # Added in a fixed order, which `sum` does not promise from one batch size to the next.
    blocks = weights.reshape(*units.shape, -1, BLOCK)
    sums = reduce(np.add, np.moveaxis(blocks, 3, 0)).transpose(2, 0, 1)
    block_sums[: len(sums)] = sums
    block_sums[TOTAL] = reduce(np.add, block_sums[: len(sums)])
