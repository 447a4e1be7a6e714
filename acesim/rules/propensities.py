"""Propensities, stored so that an update touches one number and nothing leaves a float's range.

A trader's propensity for action j is

    q_j = (weight_j + base) / unit

What happens to every action alike goes into `base` and `unit`, so only the chosen action's weight
changes. Weights are also summed in blocks, so that a choice reads the sums and then one block.
"""

from typing import NamedTuple

import numpy as np

from acesim.core.arrays import Bools, Floats, Integers
from acesim.core.kernel import kernel
from acesim.core.needs import Feedback
from acesim.core.rule import Rule

BLOCK = 8

# Weights and units may drift by this factor between two rescalings.
DRIFT = 1e60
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
    target, cumulative, rest = np.empty(runs), np.empty(runs), np.empty(runs)
    for trader in range(traders):
        count = counts[trader]
        blocks = (count + BLOCK - 1) // BLOCK
        base, chosen, draw = bases[trader], actions[trader], draws[trader]
        for run in range(runs):
            target[run] = base[run] * count
        for block in range(blocks):
            sums = block_sums[trader, block]
            for run in range(runs):
                target[run] += sums[run]
        for run in range(runs):
            target[run] *= draw[run]
            rest[run] = target[run]
            cumulative[run] = 0.0
            chosen[run] = 0
        for block in range(blocks - 1):
            sums = block_sums[trader, block]
            for run in range(runs):
                cumulative[run] += sums[run] + BLOCK * base[run]
                left, before = target[run] - cumulative[run], rest[run]
                chosen[run] += BLOCK * (left >= 0.0)
                rest[run] = left if left >= 0.0 else before
        own = weights[trader]
        for run in range(runs):
            action = chosen[run]
            first = np.uint64(action)
            left, shared = rest[run], base[run]
            for offset in range(BLOCK - 1):
                left -= own[run, first + np.uint64(offset)] + shared
                action += left >= 0.0
            if not target[run] > 0.0:  # every propensity is 0
                action = np.int64(draw[run] * count)
            chosen[run] = min(action, count - 1)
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
    for trader in range(actions.shape[0]):
        growth, keeps = coefficients[trader, 0], coefficients[trader, 1]
        extra, common = coefficients[trader, 2], coefficients[trader, 3]
        origin = min(lowest_payoffs[trader], 0.0) if from_lowest else 0.0
        least = 0.0 if from_lowest else -np.inf
        own, sums = weights[trader], block_sums[trader]
        for run in range(actions.shape[1]):
            if active[trader, run]:
                unit = units[trader, run] * growth
                units[trader, run] = unit
                reward = max(payoffs[trader, run] - origin, least) * unit
                action = np.uint64(actions[trader, run])
                base = bases[trader, run]
                bases[trader, run] = base + common * reward
                own[run, action] = keeps * own[run, action] + (keeps - 1.0) * base + extra * reward
                # Summed afresh: a running total would keep the rounding error of weights long gone.
                block = action // size
                total = 0.0
                for offset in range(BLOCK):
                    total += own[run, block * size + np.uint64(offset)]
                sums[block, run] = total


class PropensityRule(Rule):
    """A rule whose state is a propensity for each action, changed by an `Update`."""

    weights: Floats  # [traders, runs, actions]: a block lies together in memory
    block_sums: Floats  # [traders, blocks, runs]
    bases: Floats  # [traders, runs]
    units: Floats  # [traders, runs]

    def declare_propensities(self, initial: Floats, update: Update) -> None:
        """Call this in `setup`, with `initial` as [traders, max_actions]."""
        blocks = -(-self.max_actions // BLOCK)
        padded = np.pad(initial, ((0, 0), (0, blocks * BLOCK - self.max_actions)))
        self.state("weights", padded.shape, padded, run_axis=1)
        self.state("block_sums", (self.traders, blocks))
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
        factors = self._coefficients[:, :2]
        drift_per_round = np.abs(np.log(factors[factors > 0])).max()
        self._rescale_every = max(1, int(np.log(DRIFT) / max(drift_per_round, 1e-9)))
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
        blocks = weights.reshape(self.traders, self.runs, -1, BLOCK)
        self.block_sums[:] = sum(blocks[..., offset] for offset in range(BLOCK)).transpose(0, 2, 1)  # type: ignore[union-attr]
