"""Propensities, stored so that an update touches one number and nothing leaves a float's range.

A trader's propensity for action j is

    q_j = (weight_j + base) / unit

What happens to every action alike goes into `base` and `unit`, so only the chosen action's weight
changes. Weights are also summed in blocks, so that a choice reads the sums and then one block.

The steps work on lanes: one lane is one trader in one run, and a trader's runs are adjacent.
Traders next to each other that have as many actions form a segment, whose lanes are all treated
alike. So many runs of few traders and few runs of many both fill vector registers.
"""

import math
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from acesim.base.arrays import Array, Bools, Floats, Integers, aligned
from acesim.core.needs import Feedback
from acesim.core.rule import Rule
from acesim.kernels.kernel import inner_kernel, kernel
from acesim.kernels.steps import compiled, copy, step

BLOCK = 4  # weights in a block
STRIDE = 8  # blocks searched in one pass over the lanes
TILE = 504  # lanes worked on at once: their weights and scratch arrays stay in cache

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

    scratch = ("draws",)

    weights: Floats  # [traders, runs, actions]: a block lies together in memory
    block_sums: Floats  # [blocks in whole strides and then their total, traders, runs]
    bases: Floats  # [traders, runs]
    units: Floats  # [traders, runs]
    draws: Floats  # [traders, runs]: for the next choice in proportion

    def declare_propensities(self, initial: Floats, update: Update, proportional: bool) -> None:
        """Call this in `setup`, with `initial` as [traders, max_actions]."""
        segments, terms, first, change = [], [], 0, 1e-4
        for count, alike in groupby(self.action_counts.tolist()):
            own = (term.item(first) if isinstance(term, np.ndarray) else term for term in update)
            keeps, earns, others_keep, others_earn = own
            # Forgetting everything cannot be written as a change of unit, so it is done outright.
            forgets = others_keep < 1 / DRIFT
            growth = 1.0 if forgets else 1 / others_keep
            segments.append((first, first := first + len([*alike]), count, forgets))
            terms.append((growth, keeps * growth, earns - others_earn, others_earn))
            drift = abs(math.log(growth, DRIFT))
            change = max(change, drift, -math.log(max(keeps * growth, 1 / DRIFT), SHRINKAGE))
        self._segments, self._terms = np.array(segments, np.int64), np.array(terms)
        self._rescale_every, self.proportional = max(1, int(1 / change)), proportional

        blocks, traders = -(-self.max_actions // BLOCK), self.traders
        weights, units = np.zeros((traders, blocks * BLOCK)), np.ones(traders)
        weights[:, : self.max_actions] = initial
        sums = np.zeros((-(-blocks // STRIDE) * STRIDE + 1, traders))
        _rescale((weights, sums, np.zeros(traders), units), self._segments, 1)
        self.state("weights", weights.shape, weights, run_axis=1)
        self.state("block_sums", sums.shape, sums)
        self.state("bases", traders)
        self.state("units", traders, units)
        if proportional:
            self.state("draws", traders)[...] = self.random.uniform("choice")

    def _lanes(self) -> tuple[Floats, Floats, Floats, Floats]:
        lanes = self.units.size
        weights, sums = self.weights.reshape(lanes, -1), self.block_sums.reshape(-1, lanes)
        return weights, sums, self.bases.ravel(), self.units.ravel()

    @compiled
    def reinforce(self, feedback: Feedback) -> None:
        """Apply the update to the active traders."""
        origins, least = np.zeros(self.traders), -np.inf
        if self.proportional:
            origins, least = np.minimum(self.lowest_payoff, 0.0), 0.0
            copy(self.random.uniform("choice"), self.draws)
        rewards = _flat(feedback.payoff, float), origins.repeat(self.runs), least
        told = _flat(feedback.action, np.int64), rewards, _flat(feedback.active, bool)
        terms = self._segments, self._terms, self._rescale_every
        _reinforce(self._lanes(), told, terms, self.runs, self.round, aligned((2 * TILE,)))

    @compiled
    def choose_in_proportion(self) -> Integers:
        actions, room = np.empty(self.units.shape, np.int64), aligned(((BLOCK + 1) * TILE,))
        _choose(self._lanes(), self._segments, self.runs, self.draws.ravel(), room, actions.ravel())
        return actions

    @compiled
    def propensities(self, as_shares: bool = False) -> Floats:
        """q, or q_j / Σ q, as [traders, max_actions, runs]. Shares are equal where every q is 0."""
        found = np.zeros((self.traders, self.max_actions, self.runs))
        _spell_out(self.weights, self.bases, self.units, self.action_counts, as_shares, found)
        return found


def _flat(given: Array, dtype: type) -> Array:
    """By lane: a view if possible, or else a step's copy."""
    if given.dtype != dtype or not given.flags.c_contiguous:
        given = copy(given, np.empty(given.shape, dtype))
    return given.ravel()


@inner_kernel
def _forget(lanes: Any, first: int, end: int, active: Bools) -> None:
    weights, sums, bases, units = lanes
    for lane in range(first, end):
        if active[lane]:
            weights[lane], sums[:, lane], bases[lane], units[lane] = 0.0, 0.0, 0.0, 1.0


@step
def _reinforce(lanes: Any, told: Any, update: Any, runs: int, round: int, room: Floats) -> None:
    """After action k earns r, with the terms of an `Update`:

    unit ← unit / others_keep                     so every q ← others_keep × q
    base ← base + others_earn × r × unit          so every q ← q + others_earn × r
    weight_k ← whatever gives q_k ← chosen_keeps × q_k + chosen_earns × r
    """
    (weights, sums, bases, units), (segments, terms, rescale_every) = lanes, update
    actions, (payoffs, origins, least), active = told
    factors, changes, totals = room[:TILE], room[TILE:], sums[-1]
    for segment in range(len(segments)):
        first, end = segments[segment, 0] * runs, segments[segment, 1] * runs
        growth, keeps = terms[segment, 0], terms[segment, 1]
        extra, common = terms[segment, 2], terms[segment, 3]
        if segments[segment, 3]:
            _forget(lanes, first, end, active)
        for start in range(first, end, TILE):
            width = min(TILE, end - start)
            for place in range(width):
                lane = np.uint64(start + place)
                unit, base, learns = units[lane], bases[lane], active[lane]
                unit *= growth if learns else 1.0
                reward = max(payoffs[lane] - origins[lane], least)
                reward, factor = (reward * unit, keeps) if learns else (0.0, 1.0)
                factors[place], changes[place] = factor, (factor - 1.0) * base + extra * reward
                units[lane], bases[lane] = unit, base + common * reward
            for place in range(width):
                lane = np.uint64(start + place)
                action = np.uint64(actions[lane])
                before = weights[lane, action]
                weights[lane, action] = after = factors[place] * before + changes[place]
                sums[action // np.uint64(BLOCK), lane] += after - before
                totals[lane] += after - before
    # By the round, not by need: when a run is rescaled must not depend on its batch.
    if round % rescale_every == 0:
        _rescale(lanes, segments, runs)


@kernel
def _rescale(lanes: Any, segments: Integers, runs: int) -> None:
    """Bring each lane's largest weight to 1 and its base to 0, and sum its blocks afresh."""
    weights, sums, bases, units = lanes
    for segment in range(len(segments)):
        count = segments[segment, 2]
        for lane in range(segments[segment, 0] * runs, segments[segment, 1] * runs):
            largest = 0.0
            for action in range(count):
                weights[lane, action] += bases[lane]
                largest = max(largest, abs(weights[lane, action]))
            sums[:, lane], bases[lane] = 0.0, 0.0
            for action in range(count if largest > 0.0 else 0):
                weight = weights[lane, action] / largest
                weights[lane, action] = weight = weight if abs(weight) >= NEGLIGIBLE else 0.0
                sums[action // BLOCK, lane] += weight
            for block in range(len(sums) - 1):
                sums[-1, lane] += sums[block, lane]
            units[lane] = max(units[lane] / max(largest, units[lane] / EXTREME), 1 / EXTREME)


@step
def _choose(
    lanes: Any, segments: Integers, runs: int, draws: Floats, room: Floats, actions: Integers
) -> None:
    """The action in whose stretch of the cumulative propensities the lane's draw falls."""
    weights, sums, bases, _ = lanes
    ahead, within, inside, totals = room, room[TILE:], room[2 * TILE :], sums[-1]
    for segment in range(len(segments)):
        end, count = segments[segment, 1] * runs, segments[segment, 2]
        last_block = (count - 1) // BLOCK
        for start in range(segments[segment, 0] * runs, end, TILE):
            width = min(TILE, end - start)
            for first in range(0, max(last_block, 1), STRIDE):
                for place in range(width):
                    lane = np.uint64(start + place)
                    left = rest = draws[lane] * (totals[lane] + count * bases[lane])
                    block = 0
                    if first:
                        left, rest, block = ahead[place], within[place], actions[lane]
                    for offset in range(STRIDE):
                        left -= sums[np.uint64(first + offset), lane] + BLOCK * bases[lane]
                        if left >= 0.0:
                            rest, block = left, (first + offset + 1) * BLOCK
                    ahead[place], within[place] = left, rest
                    actions[lane] = min(block, last_block * BLOCK)
            # Each lane's block is copied out, so that the search in it is in vector registers too.
            for place in range(width):
                lane = np.uint64(start + place)
                column = np.uint64(actions[lane])
                for offset in range(BLOCK - 1):
                    inside[np.uint64(offset * TILE + place)] = weights[
                        lane, column + np.uint64(offset)
                    ]
            for place in range(width):
                lane = np.uint64(start + place)
                left, action = within[place], actions[lane]
                for offset in range(BLOCK - 1):
                    left -= inside[np.uint64(offset * TILE + place)] + bases[lane]
                    action += left >= 0.0
                all_zero = not totals[lane] + count * bases[lane] > 0.0
                actions[lane] = min(
                    np.int32(draws[lane] * count) if all_zero else action, count - 1
                )


@step
def _spell_out(
    weights: Floats, bases: Floats, units: Floats, counts: Integers, as_shares: bool, found: Floats
) -> None:
    for trader, count in enumerate(counts):
        for run in range(units.shape[1]):
            base, total, least = bases[trader, run], units[trader, run], -np.inf
            if as_shares:
                total = least = 0.0
                for action in range(count):
                    total += max(weights[trader, run, action] + base, 0.0)
                if total == 0.0:
                    total, least = float(count), 1.0
            for action in range(count):
                found[trader, action, run] = max(weights[trader, run, action] + base, least) / total
