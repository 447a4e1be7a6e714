"""The evolutionary tournament, in which each entry's share grows in proportion to its score."""

import numpy as np

from acesim.base.arrays import Floats


def shares(tables: Floats, generations: int, lowest_payoff: float) -> Floats:
    """[generations + 1, ..., entries], from equal shares and tables[..., entry, opponent].

        x_i ← x_i f_i / Σ_j x_j f_j,    f_i = Σ_j x_j table_ij

    Scores must not be negative, so in a game that can pay less than 0 they are measured from its
    lowest payoff.
    """
    tables = tables - min(lowest_payoff, 0.0)
    path = np.full((generations + 1, *tables.shape[:-1]), 1 / tables.shape[-1])
    for generation in range(generations):
        now = path[generation]
        grown = now * (tables @ now[..., None])[..., 0]
        total = grown.sum(axis=-1, keepdims=True)
        path[generation + 1] = np.divide(grown, total, out=now.copy(), where=total > 0)
    return path
