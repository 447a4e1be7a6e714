"""Small random changes to real genes."""

import numpy as np

from acesim.core.arrays import Floats


def normal(uniform: Floats) -> Floats:
    from scipy.special import ndtri  # slow to import

    return np.asarray(ndtri(uniform))


def reflected(values: Floats) -> Floats:
    """Folded back into 0 to 1. Clipping would pile candidates up at the ends."""
    return 1 - np.abs(np.abs(values) % 2 - 1)
