"""Equilibria of two-player games, from the vertices of the best-response polytopes.

Unlike the enumeration of supports, this finds every extreme equilibrium of a degenerate game too,
and shows whether the game is one (von Stengel, 2007).
"""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from acesim.base.arrays import Bools, Floats

# Systems of equations solved for each player: enough for 9 actions against 9, or 2 against 300.
MOST_SYSTEMS = 50_000
TOLERANCE = 1e-11


class Solution(NamedTuple):
    strategies: list[tuple[Floats, Floats]]  # the row player's and the column player's
    degenerate: bool  # some strategy has more best replies than actions in use


def is_solvable(rows: int, columns: int) -> bool:
    return math.comb(rows + columns, rows) <= MOST_SYSTEMS


def _vertices(rival_payoffs: Floats) -> tuple[Floats, Bools, Bools]:
    """Strategies, the own actions that each uses, and the rival's best replies to each.

    `rival_payoffs` is [own actions, rival's actions].
    """
    own, rivals = rival_payoffs.shape
    payoffs = 1 + (rival_payoffs - rival_payoffs.min()) / (np.ptp(rival_payoffs) or 1.0)
    found = []
    for size in range(1, min(own, rivals) + 1):
        used, tied = (np.array(list(combinations(range(n), size))) for n in (own, rivals))
        used, tied = used.repeat(len(tied), axis=0), np.tile(tied, (len(used), 1))
        systems = payoffs[used[:, None, :], tied[:, :, None]]
        regular = np.linalg.matrix_rank(systems) == size
        weights = np.linalg.solve(systems[regular], np.ones((regular.sum(), size, 1)))[:, :, 0]
        positive = (weights > -TOLERANCE).all(axis=1)
        points = np.zeros((positive.sum(), own))
        np.put_along_axis(points, used[regular][positive], weights[positive], axis=1)
        found.append(points[(points @ payoffs <= 1 + TOLERANCE).all(axis=1)])
    points = np.concatenate(found)
    in_use, best = points > TOLERANCE, points @ payoffs >= 1 - TOLERANCE
    kept = np.sort(np.unique(np.hstack([in_use, best]), axis=0, return_index=True)[1])
    strategies = (points * in_use)[kept]
    return strategies / strategies.sum(axis=1, keepdims=True), in_use[kept], best[kept]


def solve(row_payoffs: Floats, column_payoffs: Floats) -> Solution:
    """The pairs of vertices in which each player uses only best replies to the other."""
    rows, rows_used, best_columns = _vertices(column_payoffs)
    columns, columns_used, best_rows = _vertices(row_payoffs.T)
    unstable = (rows_used @ ~best_rows.T) | (~best_columns @ columns_used.T)
    degenerate = any(
        (best.sum(axis=1) > used.sum(axis=1)).any()
        for best, used in ((best_columns, rows_used), (best_rows, columns_used))
    )
    return Solution([(rows[i], columns[j]) for i, j in np.argwhere(~unstable)], degenerate)
