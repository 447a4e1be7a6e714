"""Turning the values of actions into a random choice. Arrays are [traders, actions, runs]."""

import math

import numpy as np

from acesim.core.arrays import Floats, Integers
from acesim.core.kernel import inner_kernel
from acesim.core.steps import step

# Below this, exp is denormal or zero, and slow.
LOWEST_EXPONENT = -700.0
# Values this close, as a share of their size, differ only by rounding.
TIE = 1e-12

# Adding this rounds a float to a whole number, and leaves that number in its lowest bits.
_ROUNDER = 1.5 * 2.0**52
_SERIES = tuple(1 / math.factorial(power) for power in range(13, -1, -1))


@inner_kernel
def _exp(x: float) -> float:
    """exp(x) for −700 ≤ x ≤ 0, as 2ⁿ exp(rest). Unlike the C library's, it is vectorised."""
    shifted = x * 1.4426950408889634 + _ROUNDER
    whole = shifted - _ROUNDER
    # ln 2 in two parts, the first short enough for its product to be exact.
    rest = x - whole * 0.693145751953125 - whole * 1.4286068203094173e-06
    # Odd and even powers apart, so that the two chains of products overlap.
    odd, even, square = _SERIES[0], _SERIES[1], rest * rest
    for power in range(2, len(_SERIES), 2):
        odd, even = odd * square + _SERIES[power], even * square + _SERIES[power + 1]
    total = even + odd * rest
    return total * np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)


@inner_kernel
def _highest(values: Floats, best: Floats) -> None:
    best[:] = -np.inf
    for action in range(len(values)):
        row = values[action]
        for run in range(len(best)):
            best[run] = max(best[run], row[run])


@inner_kernel
def _divide_by_totals(weights: Floats, totals: Floats) -> None:
    for run in range(len(totals)):
        totals[run] = 1.0 / totals[run]
    for action in range(len(weights)):
        row = weights[action]
        for run in range(len(totals)):
            row[run] *= totals[run]


def boltzmann(values: Floats, temperature: Floats, counts: Integers) -> Floats:
    """Probabilities in proportion to exp(value / temperature[trader, run]).

    Values are measured from the best one, so nothing overflows. At temperature 0 the best
    actions share all the probability. Actions past a trader's count get none.
    """
    probabilities = np.empty(values.shape)
    _boltzmann(values, temperature, counts, np.empty((3, values.shape[2])), probabilities)
    return probabilities


@step
def _boltzmann(
    values: Floats, temperature: Floats, counts: Integers, room: Floats, probabilities: Floats
) -> None:
    (traders, _, runs), best, total, sharpness = values.shape, room[0], room[1], room[2]
    for trader in range(traders):
        count = counts[trader]
        _highest(values[trader, :count], best)
        for run in range(runs):
            total[run], sharpness[run] = 0.0, 1.0 / temperature[trader, run]
        for action in range(count):
            row, weights = values[trader, action], probabilities[trader, action]
            for run in range(runs):
                gap = row[run] - best[run]
                exponent = gap * sharpness[run] if gap < 0.0 else 0.0
                weight = _exp(max(exponent, LOWEST_EXPONENT))
                weight = weight if exponent > LOWEST_EXPONENT else 0.0
                weights[run] = weight
                total[run] += weight
        _divide_by_totals(probabilities[trader, :count], total)
        probabilities[trader, count:] = 0.0


def among_the_best(values: Floats, scales: Floats, counts: Integers) -> Floats:
    """Equal probabilities for each trader's best actions. `scales[trader]` is a value's size."""
    probabilities = np.empty(values.shape)
    _among_the_best(values, scales, counts, np.empty((2, values.shape[2])), probabilities)
    return probabilities


@step
def _among_the_best(
    values: Floats, scales: Floats, counts: Integers, room: Floats, probabilities: Floats
) -> None:
    (traders, _, runs), enough, total = values.shape, room[0], room[1]
    for trader in range(traders):
        count = counts[trader]
        _highest(values[trader, :count], enough)
        for run in range(runs):
            enough[run] -= TIE * max(abs(enough[run]), scales[trader])
            total[run] = 0.0
        for action in range(count):
            row, weights = values[trader, action], probabilities[trader, action]
            for run in range(runs):
                weights[run] = 1.0 if row[run] >= enough[run] else 0.0
                total[run] += weights[run]
        _divide_by_totals(probabilities[trader, :count], total)
        probabilities[trader, count:] = 0.0


def first_best(values: Floats, scales: Floats, counts: Integers) -> Integers:
    """The first of each trader's best actions."""
    actions = np.zeros(values.shape[::2], np.int64)
    _first_possible(among_the_best(values, scales, counts), actions)
    return actions


@step
def _first_possible(probabilities: Floats, actions: Integers) -> None:
    traders, width, runs = probabilities.shape
    for trader in range(traders):
        chosen = actions[trader]
        for action in range(width - 1, -1, -1):
            row = probabilities[trader, action]
            for run in range(runs):
                chosen[run] = action if row[run] > 0.0 else chosen[run]


def sample(probabilities: Floats, draws: Floats) -> Integers:
    """The action in whose stretch of the unit interval each uniform draw falls."""
    actions = np.empty(draws.shape, np.int64)
    _sample(probabilities, draws, np.empty(draws.shape[1]), actions)
    return actions


@step
def _sample(probabilities: Floats, draws: Floats, cumulative: Floats, actions: Integers) -> None:
    traders, width, runs = probabilities.shape
    for trader in range(traders):
        chosen, drawn = actions[trader], draws[trader]
        cumulative[:], chosen[:] = 0.0, 0
        for action in range(width - 1):
            row = probabilities[trader, action]
            for run in range(runs):
                cumulative[run] += row[run]
                chosen[run] += cumulative[run] <= drawn[run]
