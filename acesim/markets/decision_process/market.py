"""A Markov decision process as a Market."""

from abc import abstractmethod
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from acesim.core.actions import Actions
from acesim.core.arrays import Bools, Floats, Integers
from acesim.core.errors import Fault, InputError, suggestion
from acesim.core.market import Market, Outcome
from acesim.core.measures import Measure
from acesim.core.needs import Need
from acesim.core.outputs import Picture
from acesim.core.parameters import Name, Share
from acesim.markets.decision_process.chains import as_distribution
from acesim.markets.decision_process.solvers import Process, Solution
from acesim.markets.grids import tidy


class Definition(NamedTuple):
    process: Process
    states: list[str]
    actions: list[str]
    start: Floats


class ProcessMarket(Market):
    """One player, in episodes. A round is one step."""

    theory = "Optimal"
    repeats = False
    measures = (
        Measure("reward", "Of one step", unit="per round"),
        *(
            Measure(name, f"{help} of the episodes that ended", per="episodes")
            for name, help in (
                ("episode_return", "The total reward"),
                ("discounted_return", "The discounted reward"),
                ("episode_length", "The steps"),
            )
        ),
    )
    tallies = ("reward", "episode_return", "discounted_return", "episode_length", "episodes")
    outputs = (
        Picture(
            "values",
            "Values and policy",
            "What each state is worth, and the best action there.",
            f"{__package__}.pictures:plot_values",
        ),
    )

    class Parameters(Market.Parameters):
        discount: Share = Field(0.95, description="γ of the benchmarks, and rules' default")
        horizon: int | None = Field(
            None, ge=1, description="An episode is cut short after this many steps"
        )

    discount: float
    place: Integers
    so_far: Floats  # the episode's reward, discounted reward and steps

    @abstractmethod
    def define(self) -> Definition: ...

    def prepare(self) -> list[Actions]:
        if len(self.traders) != 1:
            raise InputError([Fault("players", f'a "{self.name}" has one player')])
        try:
            self.process, self.states, labels, self.start_chances = self.define()
        except InputError as error:
            raise InputError([Fault("market", str(error))]) from None
        process, self.discount = self.process, self.parameters.discount
        self.state_count, self.horizon = len(self.states), self.parameters.horizon
        self.state_names = self.states
        masks = () if process.is_open.all() else (Need.ACTION_MASK,)
        self.provides = frozenset({Need.DISCRETE_STATE, Need.ACTION_WORTH, *masks})
        episodic = process.ends.any() or self.parameters.horizon
        self.pictures = (
            "values",
            *(("episode_return", "episode_length") if episodic else ()),
            "reward",
        )
        # A rule that knows no masks may choose a closed action. It gets the first that is open.
        own = np.arange(len(labels))[:, None]
        self._taken = np.where(process.is_open, own, process.is_open.argmax(axis=0))
        self._cumulative = process.transitions.cumsum(axis=2)
        vars(self).pop("solution", None)
        return [Actions.labelled(labels)]

    def setup(self) -> None:
        self.state("place", 1, dtype=np.int64)
        self.state("so_far", 3)
        self.restart(np.ones(self.runs, bool))

    def restart(self, runs: Bools) -> None:
        draws = self.random.uniform("start")[0, runs]
        self.place[0, runs] = self.start_chances.cumsum().searchsorted(draws)
        self.so_far[:, runs] = 0.0

    def payoff_bounds(self) -> tuple[float, float]:
        possible = self.process.rewards[
            (self.process.transitions > 0) & ~self.process.ends[:, None]
        ]
        return possible.min(), possible.max()

    def _step(self, actions: Integers) -> tuple[Integers, Floats]:
        here = self.place[0]
        taken, draws = self._taken[actions, here], self.random.uniform("transition")[0]
        there = (self._cumulative[taken, here] < draws[:, None]).sum(axis=-1)
        return there, self.process.rewards[taken, here, there]

    def clear(self, actions: Integers) -> Outcome:
        there, rewards = self._step(actions)
        self.place, so_far = there, self.so_far
        so_far[0] += rewards[0]
        so_far[1] += rewards[0] * self.discount ** so_far[2]
        so_far[2] += 1
        terminated = self.process.ends[there[0]]
        truncated = (so_far[2] == self.parameters.horizon) & ~terminated
        ended = terminated | truncated
        tallies = np.vstack([rewards, so_far * ended + 0.0, ended])
        return Outcome(rewards, tallies, terminated=terminated, truncated=truncated)

    def foregone_payoffs(self, actions: Integers, wanted: Bools | bool = True) -> Floats:
        """Of this step alone."""
        return self._step(np.arange(len(self._taken))[:, None])[1][None]

    def action_worth(self) -> Floats:
        """With the best play from the next step on."""
        here = self.place[0]
        return self.solution.action_values[here, self._taken[:, here]][None]

    def discrete_state(self) -> Integers:
        return self.place

    def action_mask(self) -> Bools:
        return self.process.is_open[:, self.place[0]][None]

    @cached_property
    def solution(self) -> Solution:
        """With a horizon, that of an episode's first step."""
        if horizon := self.parameters.horizon:
            steps = self.process.by_backward_induction(horizon, self.discount)
            return Solution(steps.values[0], steps.policy[0], steps.action_values[0])
        return self.process.by_policy_iteration(self.discount)

    def check(self, learners: Bools) -> list[Fault]:
        try:
            self.benchmarks()
        except InputError as error:
            return [Fault("market", str(error))]
        return []

    def benchmarks(self) -> dict[str, Any]:
        process, (values, policy, _) = self.process, self.solution
        totals = {"discounted_return": values}
        if not self.parameters.horizon:
            steps = np.broadcast_to(1.0 * ~process.ends, process.expected.shape)
            for name, gains in (("episode_return", process.expected), ("episode_length", steps)):
                if (total := process.total(policy, gains, 1.0)) is not None:
                    totals[name] = total
        living = [(s, name) for s, name in enumerate(self.states) if not process.ends[s]]
        return {
            **{name: tidy(float(self.start_chances @ own)) for name, own in totals.items()},
            "values": {name: tidy(values[state]) for state, name in living},
            "policy": {name: self.actions[0].label(policy[state]) for state, name in living},
        }


class DecisionProcess(ProcessMarket):
    """One player moves between states, by given transitions and rewards.

    Its benchmarks solve Bellman's equation, V(s) = max_a Σ P(s′ | s, a) (r + γ V(s′)): by backward
    induction if there is a horizon, and otherwise by policy iteration.
    """

    name = "decision-process"

    class Parameters(ProcessMarket.Parameters):
        states: tuple[Name, ...] = Field(min_length=1, description="Their names")
        actions: tuple[Name, ...] = Field(min_length=1, description="Their names")
        transitions: tuple[tuple[tuple[float, ...], ...], ...] = Field(
            description="[action][state][next state]. Each row sums to 1; a row of zeros closes "
            "that action in that state"
        )
        rewards: tuple[tuple[float | tuple[float, ...], ...], ...] = Field(
            description="[action][state], or [action][state][next state]"
        )
        start: Name | tuple[float, ...] | None = Field(
            None, description="A state, or a probability for each. By default the first"
        )
        terminal: tuple[Name, ...] = Field((), description="The states that end an episode")

    parameters: Parameters

    def define(self) -> Definition:
        keys, states = self.parameters, list(self.parameters.states)
        for key, names in (("states", states), ("actions", keys.actions)):
            if len(set(names)) < len(names):
                raise InputError(f"{key} lists a name twice")

        def number(name: str) -> int:
            if name not in states:
                raise InputError(f'there is no state "{name}"; {suggestion(name, states)}')
            return states.index(name)

        if [len(matrix) for matrix in keys.transitions] != [len(states)] * len(keys.actions):
            raise InputError(
                f"transitions must have a matrix for each of the {len(keys.actions)} actions, "
                f"with a row for each of the {len(states)} states"
            )
        process = Process(keys.transitions, keys.rewards, [*map(number, keys.terminal)])
        start: Any = keys.start or states[0]
        start = np.arange(len(states)) == number(start) if isinstance(start, str) else start
        chances = as_distribution(start, len(states), "start")
        if chances[process.ends].any():
            raise InputError("an episode cannot start in a terminal state")
        return Definition(process, states, list(keys.actions), chances)
