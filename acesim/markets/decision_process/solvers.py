"""Dynamic programming.

`transitions` is [action, state, next state]; a row of zeros closes that action in that state.
`rewards` is [action, state] or [action, state, next state]. `terminal` lists the states, by number,
that end an episode.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from acesim.core import limits
from acesim.core.arrays import Bools, Floats, Integers
from acesim.core.choice import TIE
from acesim.core.errors import InputError
from acesim.markets.decision_process.chains import as_chain, as_numbers

MOST_SWEEPS = 100_000


class Solution(NamedTuple):
    """From backward induction, each has a first axis more: the steps already taken."""

    values: Floats  # [states]
    policy: Integers  # [states]: the first of the best actions
    action_values: Floats  # [states, actions]; NaN for an action that is closed


class Process:
    """A checked process."""

    def __init__(self, transitions: ArrayLike, rewards: ArrayLike, terminal: Sequence[int]) -> None:
        given = as_numbers(transitions, "transitions")
        if given.ndim != 3:
            raise InputError("transitions must be [action][state][next state]")
        matrices = enumerate(given, start=1)
        self.transitions = np.array(
            [as_chain(m, f"action {n}'s matrix", True) for n, m in matrices]
        )
        actions, states, _ = given.shape
        paid = as_numbers(rewards, "rewards")
        if paid.shape not in (given.shape[:2], given.shape):
            raise InputError(
                f"rewards must be [action][state], {actions} by {states}, or "
                "[action][state][next state]"
            )
        self.rewards = np.broadcast_to(paid.reshape(actions, states, -1), given.shape)
        if not all(state in range(states) for state in terminal):
            raise InputError(f"terminal states must be numbered 0 to {states - 1}")
        self.ends: Bools = np.isin(np.arange(states), terminal)
        self.is_open: Bools = self.transitions.sum(axis=2) > 0  # [action, state]
        if (stuck := ~self.is_open.any(axis=0) & ~self.ends).any():
            raise InputError(f"state {stuck.argmax() + 1} has no open action, and is not terminal")
        self.is_open[:, self.ends] = True
        self.expected: Floats = (self.transitions * self.rewards).sum(axis=2) * ~self.ends
        self.onward: Floats = self.transitions * ~self.ends * ~self.ends[:, None]

    def improve(self, values: Floats, discount: float) -> Solution:
        """One step of Bellman's equation."""
        if not 0 <= discount <= 1:
            raise InputError(f"discount must be from 0 to 1, not {discount}")
        ahead = np.where(self.is_open, self.expected + discount * (self.onward @ values), np.nan).T
        best = np.nanmax(ahead, axis=1)
        return Solution(best, (ahead >= (best - TIE * np.abs(best))[:, None]).argmax(axis=1), ahead)

    def total(self, policy: Integers, gains: Floats, discount: float) -> Floats | None:
        """The discounted sum of gains[action, state] under a policy, or None if it has no end."""
        rows = (policy, np.arange(len(policy)))
        equations = np.eye(len(policy)) - discount * self.onward[rows]
        if discount == 1 and np.linalg.matrix_rank(equations) < len(policy):
            return None
        return np.asarray(np.linalg.solve(equations, gains[rows]), float)

    def by_value_iteration(self, discount: float, tolerance: float = 1e-12) -> Solution:
        values, slack = np.zeros(len(self.ends)), (1 - discount) or 1.0
        for _ in range(min(MOST_SWEEPS, max(10 * len(values), 10**10 // self.onward.size))):
            solution = self.improve(values, discount)
            change, values = np.abs(solution.values - values).max(), solution.values
            if change <= max(tolerance * slack, 1e-15) * np.abs(values).max():
                return solution
        raise InputError("the values do not settle; lower the discount, or give a horizon")

    def by_policy_iteration(self, discount: float) -> Solution:
        # With no discount it must start from a policy that ends, as the best one does.
        solution = (
            self.improve(np.zeros(len(self.ends)), 0)
            if discount < 1
            else self.by_value_iteration(discount)
        )
        tried = set()
        while (policy := solution.policy).tobytes() not in tried:
            tried.add(policy.tobytes())
            if (values := self.total(policy, self.expected, discount)) is not None:
                solution = self.improve(values, discount)
        return solution

    def by_backward_induction(self, horizon: int, discount: float) -> Solution:
        most = limits.ACTIONS_OF_ALL_TRADERS // self.expected.size
        if not 1 <= horizon <= most:
            raise InputError(f"the horizon must be from 1 to the limit of {most:,}, not {horizon}")
        steps = [self.improve(np.zeros(len(self.ends)), discount)]
        while len(steps) < horizon:
            steps.append(self.improve(steps[-1].values, discount))
        return Solution(*map(np.array, zip(*reversed(steps), strict=True)))


def value_iteration(
    transitions: ArrayLike, rewards: ArrayLike, discount: float, terminal: Sequence[int] = ()
) -> Solution:
    """Repeats V ← max_a (r + γ P V) until V is within about 10⁻¹² of its limit, relatively.

    `transitions` is [action, state, next state], where a row of zeros closes the action.
    `rewards` is [action, state] or [action, state, next state].
    """
    return Process(transitions, rewards, terminal).by_value_iteration(discount)


def policy_iteration(
    transitions: ArrayLike, rewards: ArrayLike, discount: float, terminal: Sequence[int] = ()
) -> Solution:
    """Solves for a policy's values and improves it, until it stays. See `value_iteration`."""
    return Process(transitions, rewards, terminal).by_policy_iteration(discount)


def backward_induction(
    transitions: ArrayLike,
    rewards: ArrayLike,
    horizon: int,
    discount: float = 1.0,
    terminal: Sequence[int] = (),
) -> Solution:
    """The best play for `horizon` steps, by the steps already taken. See `value_iteration`."""
    return Process(transitions, rewards, terminal).by_backward_induction(horizon, discount)
