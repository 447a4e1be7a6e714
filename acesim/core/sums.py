"""Sums that do not depend on the batch."""

import numpy as np

from acesim.core.arrays import Floats
from acesim.core.kernel import kernel


@kernel
def _add_rows(rows: Floats) -> Floats:
    total = np.zeros(rows.shape[1])
    for row in rows:
        for column in range(len(total)):
            total[column] += row[column]
    return total


def in_order(terms: Floats) -> Floats:
    """The sum over the first axis. NumPy's own pairs terms differently in a batch of one."""
    rows = np.ascontiguousarray(terms, float).reshape(len(terms), np.prod(terms.shape[1:]))
    return _add_rows(rows).reshape(terms.shape[1:])
