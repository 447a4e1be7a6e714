"""Turning the values of actions into a random choice. Arrays are [traders, actions, runs].

Loops over runs are innermost, and so vectorised. A lone run would then pass each running total
through memory, which is four times as slow, so it has loops of its own that add in the same order.
"""

import math

import numpy as np

from acesim.base.arrays import Floats, Integers
from acesim.kernels.kernel import inner_kernel
from acesim.kernels.steps import step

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
    if len(best) == 1:
        lone = -np.inf
        for action in range(len(values)):
            lone = max(lone, values[action, 0])
        best[0] = lone
        return
    best[:] = -np.inf
    for action in range(len(values)):
        for run in range(len(best)):
            best[run] = max(best[run], values[action, run])


@inner_kernel
def _normalise(weights: Floats, totals: Floats) -> None:
    if len(totals) == 1:
        lone = 0.0
        for action in range(len(weights)):
            lone += weights[action, 0]
        for action in range(len(weights)):
            weights[action, 0] *= 1.0 / lone
        return
    totals[:] = 0.0
    for action in range(len(weights)):
        for run in range(len(totals)):
            totals[run] += weights[action, run]
    for run in range(len(totals)):
        totals[run] = 1.0 / totals[run]
    for action in range(len(weights)):
        for run in range(len(totals)):
            weights[action, run] *= totals[run]


def boltzmann(values: Floats, temperature: Floats, counts: Integers) -> Floats:
    """Probabilities in proportion to exp(value / temperature[trader, run]).

    Values are measured from the best one, so nothing overflows. At temperature 0 the best
    actions share all the probability. Actions past a trader's count get none.
    """
    chances = np.zeros(values.shape)
    rows, room = chances.reshape(len(chances), -1), np.empty((2, values.shape[2]))
    _boltzmann(values, temperature, counts, room, rows, chances)
    return chances


@step
def _boltzmann(
    values: Floats, temperature: Floats, counts: Integers, room: Floats, rows: Floats, out: Floats
) -> None:
    """`rows` is `out` with one row for each trader, along which exp is vectorised in any batch."""
    runs, best, sharpness = values.shape[2], room[0], room[1]
    for trader, count in enumerate(counts):
        own, weights, row = values[trader, :count], out[trader, :count], rows[trader]
        _highest(own, best)
        for run in range(runs):
            sharpness[run] = 1.0 / temperature[trader, run]
        for action in range(count):
            for run in range(runs):
                gap = own[action, run] - best[run]
                weights[action, run] = gap * sharpness[run] if gap < 0.0 else 0.0
        for place in range(count * runs):
            weight = _exp(max(row[place], LOWEST_EXPONENT))
            row[place] = weight if row[place] > LOWEST_EXPONENT else 0.0
        _normalise(weights, best)


def among_the_best(values: Floats, scales: Floats, counts: Integers) -> Floats:
    """Equal probabilities for each trader's best actions. `scales[trader]` is a value's size."""
    chances = np.zeros(values.shape)
    _among_the_best(values, scales, counts, np.empty(values.shape[2]), chances)
    return chances


@step
def _among_the_best(
    values: Floats, scales: Floats, counts: Integers, enough: Floats, out: Floats
) -> None:
    for trader, count in enumerate(counts):
        own, weights = values[trader, :count], out[trader, :count]
        _highest(own, enough)
        for run in range(len(enough)):
            enough[run] -= TIE * max(abs(enough[run]), scales[trader])
        for action in range(count):
            for run in range(len(enough)):
                weights[action, run] = 1.0 if own[action, run] >= enough[run] else 0.0
        _normalise(weights, enough)


def first_best(values: Floats, scales: Floats, counts: Integers) -> Integers:
    """The first of each trader's best actions."""
    return sample(among_the_best(values, scales, counts), np.zeros(values.shape[::2]))


def sample(probabilities: Floats, draws: Floats) -> Integers:
    """The action in whose stretch of the unit interval each uniform draw falls."""
    actions = np.empty(draws.shape, np.int64)
    _sample(probabilities, draws, np.empty(draws.shape[1]), actions)
    return actions


@step
def _sample(probabilities: Floats, draws: Floats, cumulative: Floats, actions: Integers) -> None:
    traders, width, runs = probabilities.shape
    for trader in range(traders):
        own, chosen, drawn = probabilities[trader], actions[trader], draws[trader]
        if runs == 1:
            lone, passed = 0.0, 0
            for action in range(width - 1):
                lone += own[action, 0]
                passed += lone <= drawn[0]
            chosen[0] = passed
            continue
        cumulative[:], chosen[:] = 0.0, 0
        for action in range(width - 1):
            for run in range(runs):
                cumulative[run] += own[action, run]
                chosen[run] += cumulative[run] <= drawn[run]
