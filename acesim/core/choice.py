"""Turning the values of actions into a random choice. Arrays are [traders, actions, runs]."""

import numpy as np

from acesim.core.arrays import Floats, Integers
from acesim.core.kernel import kernel

# Below this, exp is denormal or zero, and slow.
LOWEST_EXPONENT = -700.0


@kernel
def boltzmann(values: Floats, temperature: Floats, counts: Integers) -> Floats:
    """Probabilities in proportion to exp(value / temperature[trader, run]).

    Values are measured from the best one, so nothing overflows. At temperature 0 the best
    actions share all the probability. Actions past a trader's count get none.
    """
    traders, width, runs = values.shape
    probabilities = np.zeros((traders, width, runs))
    best, total = np.empty(runs), np.empty(runs)
    for trader in range(traders):
        for run in range(runs):
            best[run], total[run] = -np.inf, 0.0
        for action in range(counts[trader]):
            for run in range(runs):
                best[run] = max(best[run], values[trader, action, run])
        for action in range(counts[trader]):
            for run in range(runs):
                gap = values[trader, action, run] - best[run]
                exponent = gap / temperature[trader, run] if gap < 0.0 else 0.0
                weight = np.exp(exponent) if exponent > LOWEST_EXPONENT else 0.0
                probabilities[trader, action, run] = weight
                total[run] += weight
        for action in range(counts[trader]):
            for run in range(runs):
                probabilities[trader, action, run] /= total[run]
    return probabilities


@kernel
def sample(probabilities: Floats, draws: Floats) -> Integers:
    """The action in whose stretch of the unit interval each uniform draw falls."""
    traders, width, runs = probabilities.shape
    actions = np.zeros((traders, runs), np.int64)
    cumulative = np.zeros((traders, runs))
    for trader in range(traders):
        for action in range(width - 1):
            for run in range(runs):
                cumulative[trader, run] += probabilities[trader, action, run]
                actions[trader, run] += cumulative[trader, run] <= draws[trader, run]
    return actions
