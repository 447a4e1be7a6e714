"""Steps for a whole number that sorts traders or runs into kinds, as a context or a state does."""

import numpy as np

from acesim.base.arrays import Array, Integers
from acesim.kernels.steps import step


@step
def _combine(high: Integers, base: int, low: Integers, out: Integers) -> None:
    for trader in range(len(out)):
        for run in range(out.shape[1]):
            out[trader, run] = high[trader, run] * base + low[trader, run]


def combined(high: Integers, base: int, low: Integers) -> Integers:
    """high × base + low, as [traders, runs]."""
    _combine(high, base, low, out := np.empty_like(low))
    return out


@step
def pick(source: Array, numbers: Integers, wanted: int, target: Array) -> None:
    """Copy source[rows, runs] where numbers[rows or 1, runs] is the one `wanted`."""
    for row in range(len(target)):
        of_row = numbers[min(row, len(numbers) - 1)]
        for run in range(target.shape[1]):
            own, other = source[row, run], target[row, run]
            target[row, run] = own if of_row[run] == wanted else other


@step
def mark_in_use(numbers: Integers, in_use: Integers) -> None:
    """Set the cell in_use[n] to whether n is among the `numbers`."""
    in_use[:] = 0
    for number in numbers:
        in_use[number, 0] = 1
