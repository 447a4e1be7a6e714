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
from acesim.core.kernel import kernel
from acesim.core.needs import Feedback
from acesim.core.rule import Rule

BLOCK = 8  # weights in a block: one cache line
STRIDE = 4  # blocks searched in one pass over the runs
TOTAL = -1  # the row of the block sums that holds their total

# Between two rescalings a unit may grow or shrink by this factor.
DRIFT = 1e60
# A weight may shrink by far less, because its block's running sum keeps its old rounding errors.
SHRINKAGE = 1e3
# Propensities beyond this factor of 1 are held there. No payoff can tell the difference: it is
# lost against the one, and swamps the other.
EXTREME = 1e100
# A weight this far below the largest is zero, before it becomes a slow denormal.
NEGLIGIBLE = 1e-200


class Update(NamedTuple):
    """q ← keeps × q + earns × r, for the chosen action and for the others."""

    chosen_keeps: float | Floats
    chosen_earns: float | Floats
    others_keep: float | Floats
    others_earn: float | Floats


@kernel
def _choose(
    weights: Floats, block_sums: Floats, bases: Floats, counts: Integers, draws: Floats
) -> Integers:
    traders, runs = draws.shape
    actions = np.empty((traders, runs), np.int64)
    ahead, within, inside = np.empty(runs), np.empty(runs), np.empty((BLOCK - 1, runs))
    for trader in range(traders):
        count = counts[trader]
        last_block = (count - 1) // BLOCK
        base, chosen, draw = bases[trader], actions[trader], draws[trader]
        sums, total, own = block_sums[trader], block_sums[trader, TOTAL], weights[trader]
        for run in range(runs):
            ahead[run] = within[run] = draw[run] * (total[run] + count * base[run])
            chosen[run] = 0
        for first in range(0, last_block, STRIDE):
            for run in range(runs):
                left, rest, block = ahead[run], within[run], chosen[run]
                for offset in range(STRIDE):
                    left -= sums[first + offset, run] + BLOCK * base[run]
                    block += left >= 0.0
                    rest = left if left >= 0.0 else rest
                ahead[run], within[run], chosen[run] = left, rest, min(block, last_block)
        # Each run's block is copied out, so that the search in it can use vector registers too.
        for run in range(runs):
            start = np.uint64(chosen[run] * BLOCK)
            for offset in range(BLOCK - 1):
                inside[offset, run] = own[run, start + np.uint64(offset)]
        for run in range(runs):
            left, action = within[run], chosen[run] * BLOCK
            for offset in range(BLOCK - 1):
                left -= inside[offset, run] + base[run]
                action += left >= 0.0
            any_action = np.int32(draw[run] * count)
            all_zero = not total[run] + count * base[run] > 0.0
            chosen[run] = any_action if all_zero else min(action, count - 1)
    return actions


@kernel
def _reinforce(
    weights: Floats,
    block_sums: Floats,
    bases: Floats,
    units: Floats,
    coefficients: Floats,
    lowest_payoffs: Floats,
    from_lowest: bool,
    actions: Integers,
    payoffs: Floats,
    active: Bools,
) -> None:
    size = np.uint64(BLOCK)
    traders, runs = actions.shape
    factors, additions = np.empty(runs), np.empty(runs)
    for trader in range(traders):
        growth, keeps = coefficients[trader, 0], coefficients[trader, 1]
        extra, common = coefficients[trader, 2], coefficients[trader, 3]
        origin = min(lowest_payoffs[trader], 0.0) if from_lowest else 0.0
        least = 0.0 if from_lowest else -np.inf
        unit, base, payoff, learns = units[trader], bases[trader], payoffs[trader], active[trader]
        for run in range(runs):
            earned = max(payoff[run] - origin, least)
            unit[run] *= growth if learns[run] else 1.0
            reward = earned * unit[run] if learns[run] else 0.0
            factors[run] = keeps if learns[run] else 1.0
            additions[run] = (factors[run] - 1.0) * base[run] + extra * reward
            base[run] += common * reward
        own, sums, played = weights[trader], block_sums[trader], actions[trader]
        total = sums[TOTAL]
        for run in range(runs):
            action = np.uint64(played[run])
            before = own[run, action]
            after = factors[run] * before + additions[run]
            own[run, action] = after
            sums[action // size, run] += after - before
            total[run] += after - before


class PropensityRule(Rule):
    """A rule whose state is a propensity for each action, changed by an `Update`."""

    weights: Floats  # [traders, runs, actions]: a block lies together in memory
    block_sums: Floats  # [traders, blocks and room for a last stride, runs]
    bases: Floats  # [traders, runs]
    units: Floats  # [traders, runs]

    def declare_propensities(self, initial: Floats, update: Update) -> None:
        """Call this in `setup`, with `initial` as [traders, max_actions]."""
        blocks = -(-self.max_actions // BLOCK)
        padded = np.pad(initial, ((0, 0), (0, blocks * BLOCK - self.max_actions)))
        self.state("weights", padded.shape, padded, run_axis=1)
        self.state("block_sums", (self.traders, blocks + STRIDE))
        self.state("bases", self.traders)
        self.state("units", self.traders, 1.0)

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
        self._rescale()

    def choose_in_proportion(self, draws: Floats) -> Integers:
        """Sample from `shares`, given uniform draws."""
        return _choose(self.weights, self.block_sums, self.bases, self.action_counts, draws)

    def reinforce(self, feedback: Feedback, from_lowest_payoff: bool) -> None:
        """Apply the update to the active traders."""
        if self._any_forgetful:
            wiped = feedback.active & self._forgetful[:, None]
            self.weights[wiped] = self.bases[wiped] = 0.0
            self.block_sums *= ~wiped[:, None]
            self.units[wiped] = 1.0
        _reinforce(
            self.weights,
            self.block_sums,
            self.bases,
            self.units,
            self._coefficients,
            self.lowest_payoff,
            from_lowest_payoff,
            feedback.action,
            feedback.payoff,
            feedback.active,
        )
        # By the round, not by need: when a run is rescaled must not depend on its batch.
        if self.round % self._rescale_every == 0:
            self._rescale()

    def propensities(self) -> Floats:
        """q, as [traders, max_actions, runs]."""
        return self._levels() / self.units[:, None]  # type: ignore[no-any-return]

    def shares(self) -> Floats:
        """q_j / Σ q, as [traders, max_actions, runs]; uniform where every q is 0."""
        levels = np.maximum(self._levels(), 0.0)
        levels += self.has_action[:, :, None] & ~levels.any(axis=1, keepdims=True)
        # cumsum adds in order, where sum would pair terms differently in a batch of one.
        return levels / levels.cumsum(axis=1)[:, -1:]  # type: ignore[no-any-return]

    def _levels(self) -> Floats:
        weights = self.weights[:, :, : self.max_actions].transpose(0, 2, 1)
        levels = np.add(weights, self.bases[:, None], order="C")
        levels *= self.has_action[:, :, None]
        return levels  # type: ignore[no-any-return]

    def _rescale(self) -> None:
        """Bring each trader's largest weight back to 1."""
        weights = self.weights
        weights[:, :, : self.max_actions] += self.bases[:, :, None] * self.has_action[:, None]
        self.bases[:] = 0.0
        largest = np.abs(weights).max(axis=2)
        empty = largest < NEGLIGIBLE * self.units
        largest[largest == 0] = 1.0
        weights /= largest[:, :, None]
        weights[np.abs(weights) < NEGLIGIBLE] = 0.0
        units = self.units / np.where(empty, self.units / EXTREME, largest)
        self.units[:] = np.clip(units, 1 / EXTREME, EXTREME)
        # Added in a fixed order, which `sum` does not promise from one batch size to the next.
        blocks = weights.reshape(self.traders, self.runs, -1, BLOCK)
        sums = reduce(np.add, np.moveaxis(blocks, 3, 0)).transpose(0, 2, 1)
        self.block_sums[:, : sums.shape[1]] = sums
        self.block_sums[:, TOTAL] = reduce(np.add, np.moveaxis(sums, 1, 0))
