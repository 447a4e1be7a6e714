"""Sums that do not depend on the batch."""

import numpy as np

from acesim.base.arrays import Floats
from acesim.kernels.steps import step


@step
def _add_rows(rows: Floats, total: Floats) -> None:
    total[:] = 0.0
    for row in range(len(rows)):
        for column in range(len(total)):
            total[column] += rows[row, column]


def in_order(terms: Floats) -> Floats:
    """The sum over the first axis. NumPy's own pairs terms differently in a batch of one.

    It is a step, for contiguous floats.
    """
    total = np.empty(terms.shape[1:])
    _add_rows(np.ascontiguousarray(terms, float).reshape(len(terms), total.size), total.ravel())
    return total
