"""Dynamic programming.

`transitions` is [action, state, next state]; a row of zeros closes that action in that state.
`rewards` is [action, state] or [action, state, next state]. `terminal` lists the states, by number,
that end an episode.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from acesim.base import limits
from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.errors import InputError
from acesim.kernels.choice import TIE
from acesim.markets.decision_process.chains import as_chain, as_numbers, folded

USUAL_SWEEPS, MOST_SWEEPS = 500, 100_000
# As shares of a value: a change that is only rounding, and a gain that is surely more than that.
ROUNDING, LEAST_GAIN = 1e-15, 1e-14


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
        self._ending: Floats = np.where(self.ends, 1.0, self.transitions @ self.ends)

    def improve(self, values: Floats, discount: float) -> Solution:
        """One step of Bellman's equation."""
        if not 0 <= discount <= 1:
            raise InputError(f"discount must be from 0 to 1, not {discount}")
        ahead = np.where(self.is_open, self.expected + discount * (self.onward @ values), np.nan).T
        best = np.nanmax(ahead, axis=1)
        return Solution(best, (ahead >= (best - TIE * np.abs(best))[:, None]).argmax(axis=1), ahead)

    def total(
        self, policy: Integers, gains: Floats, discount: float, resting: Bools | bool = False
    ) -> Floats | None:
        """The discounted sum of gains[action, state] under a policy, or None if it has no end.

        States that are `resting` gain nothing more.
        """
        rows = (policy, np.arange(len(policy)))
        # State 0 of this chain is the end, to which discounting also leads.
        chain = np.pad(discount * self.onward[rows], (1, 0))
        chain[1:, 0] = 1 - discount + discount * self._ending[rows]
        sums = np.append(0.0, gains[rows])
        stopped = 1 + np.flatnonzero(resting)
        chain[stopped], chain[stopped, 0], sums[stopped] = 0.0, 1.0, 0.0
        moves, leaving = folded(chain)
        if not leaving.all():
            return None
        for state in range(len(sums) - 1, 0, -1):
            sums[state] /= leaving[state]
            sums[:state] += moves[:state, state] * sums[state]
        for state in range(1, len(sums)):
            sums[state] += moves[state, :state] @ sums[:state]
        return sums[1:]

    def by_value_iteration(self, discount: float) -> Solution:
        values = np.zeros(len(self.ends))
        affordable = max(10 * len(values), 10**10 // self.onward.size)
        for sweep in range(min(MOST_SWEEPS, USUAL_SWEEPS + affordable)):
            solution = self.improve(values, discount)
            change, values = np.abs(solution.values - values).max(), solution.values
            if change <= ROUNDING * np.abs(values).max():
                return solution
            # A sweep looks one step further ahead, and what matters may be millions of steps away.
            if sweep == USUAL_SWEEPS and (limit := self._solved(solution.policy, discount)):
                return limit
        raise InputError("the values do not settle; lower the discount, or give a horizon")

    def by_policy_iteration(self, discount: float) -> Solution:
        greedy = self.improve(np.zeros(len(self.ends)), discount).policy
        # With no discount, the best policy may be one that has no end, and so cannot be solved for.
        solution = self._solved(greedy, discount) if discount < 1 else None
        return solution or self.by_value_iteration(discount)

    def _solved(self, policy: Integers, discount: float) -> Solution | None:
        """Improves a policy until it stays. None if that leads to one with no end."""
        resting = self._can_rest() if discount == 1 else self.ends
        policy = self._leading_to(resting) if discount == 1 else policy
        tried = set()
        while (values := self.total(policy, self.expected, discount, resting)) is not None:
            tried.add((policy.tobytes(), resting.tobytes()))
            solution = self.improve(values, discount)
            better = solution.values - values > LEAST_GAIN * np.abs(values)
            policy = np.where(better, np.nanargmax(solution.action_values, axis=1), policy)
            resting = resting & ~better
            if (policy.tobytes(), resting.tobytes()) in tried:
                return solution
        return None

    def _can_rest(self) -> Bools:
        """The states from which one can go on for ever with no reward, the terminal ones too."""
        free, able = self.is_open & (self.expected == 0), np.ones(len(self.ends), bool)
        while (lost := able & ~free.any(axis=0)).any():
            able &= ~lost
            free &= ~self.onward[:, :, lost].any(axis=2)
        return able

    def _leading_to(self, goals: Bools) -> Integers:
        """A policy that reaches these states from every state that can reach them."""
        policy, reached, latest = self.is_open.argmax(axis=0), goals, goals
        while latest.any():
            nearer = self.transitions[:, :, latest].any(axis=2)
            latest = nearer.any(axis=0) & ~reached
            policy, reached = np.where(latest, nearer.argmax(axis=0), policy), reached | latest
        return policy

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
    """Repeats V ← max_a (r + γ P V) until V settles; where that is slow, solves for its limit.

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
