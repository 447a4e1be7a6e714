"""Markov chains. A matrix is [from, to], so each row sums to 1."""

import numpy as np
from numpy.typing import ArrayLike

from acesim.base.arrays import Bools, Floats
from acesim.base.errors import InputError

# Enough for thirds typed to six digits.
SLACK = 1e-5


def as_numbers(given: ArrayLike, name: str) -> Floats:
    try:
        numbers = np.array(given, float)
    except (ValueError, TypeError):
        raise InputError(f"{name} must be numbers, in lists of equal length") from None
    if not np.isfinite(numbers).all():
        raise InputError(f"{name} must be finite numbers")
    return numbers


def as_chain(given: ArrayLike, name: str = "the matrix", zero_rows: bool = False) -> Floats:
    """With each row summing to exactly 1, or to 0 if that is allowed."""
    matrix = as_numbers(given, name)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise InputError(f"{name} must be square: a row and a column for each state")
    if matrix.min() < 0:
        raise InputError(f"{name} has a negative probability")
    rows, columns = (
        (np.abs(sums - 1) <= SLACK) | (zero_rows & (sums == 0))
        for sums in (matrix.sum(axis=1), matrix.sum(axis=0))
    )
    sums = matrix.sum(axis=1, keepdims=True)
    if not rows.all():
        problem = f"row {rows.argmin() + 1} of {name} sums to {sums[rows.argmin(), 0]:g}, not 1"
        advice = "; its columns do, so it is transposed. A row is the state that is left"
        raise InputError(problem + advice * bool(columns.all()))
    return matrix / np.where(sums > 0, sums, 1.0)


def as_distribution(given: ArrayLike, states: int, name: str) -> Floats:
    chances = as_numbers(given, name)
    if chances.shape != (states,) or chances.min() < 0 or abs(chances.sum() - 1) > SLACK:
        raise InputError(f"{name} must be {states} probabilities that sum to 1")
    return chances / chances.sum()


def n_step_distribution(matrix: ArrayLike, start: ArrayLike, steps: int = 1) -> Floats:
    """start × matrix^steps."""
    chain = as_chain(matrix)
    if not isinstance(steps, int | np.integer) or steps < 0:
        raise InputError(f"steps must be a whole number from 0, not {steps}")
    return as_distribution(start, len(chain), "start") @ np.linalg.matrix_power(chain, steps)


def stationary_distribution(matrix: ArrayLike) -> Floats:
    """The π with π × matrix = π. A chain that has several is refused."""
    chain = as_chain(matrix)
    kept = _closed_set(chain)
    moves, leaving = folded(chain[np.ix_(kept, kept)])
    if not leaving.all():
        raise InputError("the chain passes between its parts too rarely for a number to hold")
    # In logarithms, since the states between two likely ones may be too unlikely for a number.
    logs = np.zeros(len(moves))
    with np.errstate(divide="ignore"):
        for state in range(1, len(moves)):
            arriving = np.logaddexp.reduce(logs[:state] + np.log(moves[:state, state]))
            logs[state] = arriving - np.log(leaving[state])
    weights = np.zeros(len(chain))
    weights[kept] = np.exp(logs - logs.max())
    return weights / weights.sum()


def _closed_set(chain: Floats) -> Bools:
    """The states that are never left for good. Only which moves are possible decides that."""
    from scipy.sparse import csgraph, csr_array  # slow to import

    possible = chain > 0
    _, part = csgraph.connected_components(csr_array(possible), connection="strong")
    has_exit = (possible & (part[:, None] != part)).any(axis=1)
    closed = np.setdiff1d(part, part[has_exit])
    if len(closed) > 1:
        raise InputError(
            "the chain has several closed sets of states, and so several stationary "
            "distributions; use n_step_distribution from a given start"
        )
    return part == closed[0]


def folded(chain: Floats) -> tuple[Floats, Floats]:
    """Takes out each state, from the last, and passes its moves on to the states that lead to it.

    This is the elimination of Grassmann, Taksar and Heyman (1985). It never subtracts, so the
    rarest move keeps its digits. With the states after k taken out, `leaving[k]` is the chance of
    moving from k to an earlier state, `moves[k, :k]` says to which, and `moves[:k, k]` are the
    chances of moving to k. A 0 in `leaving` means that state 0 cannot be reached from there.
    """
    moves, leaving = chain.copy(), np.ones(len(chain))
    for state in range(len(moves) - 1, 0, -1):
        leaving[state] = moves[state, :state].sum()
        moves[state, :state] /= leaving[state] or 1.0
        sources = np.flatnonzero(moves[:state, state])
        moves[sources, :state] += moves[sources, state, None] * moves[state, :state]
    return moves, leaving
