"""Markov chains. A matrix is [from, to], so each row sums to 1."""

import numpy as np
from numpy.typing import ArrayLike

from acesim.core.arrays import Floats
from acesim.core.errors import InputError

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
    states = len(chain)
    equations = np.vstack([chain.T - np.eye(states), np.ones(states)])
    solution, _, rank, _ = np.linalg.lstsq(equations, np.append(np.zeros(states), 1.0))
    if rank < states:
        raise InputError(
            "the chain has several closed sets of states, and so several stationary "
            "distributions; use n_step_distribution from a given start"
        )
    return np.maximum(solution, 0.0)
