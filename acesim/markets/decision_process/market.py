"""A Markov decision process as a Market."""

from abc import abstractmethod
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from acesim.base.arrays import Array, Bools, Floats, Integers
from acesim.base.errors import Fault, InputError, suggestion
from acesim.base.parameters import Name, Share
from acesim.core.actions import Actions
from acesim.core.market import Market, Outcome
from acesim.core.measures import Measure
from acesim.core.needs import Need
from acesim.core.outputs import Picture
from acesim.kernels.kernel import inner_kernel
from acesim.kernels.steps import compiled, step
from acesim.markets.decision_process.chains import as_distribution
from acesim.markets.decision_process.solvers import Process, Solution
from acesim.markets.grids import tidy


class Definition(NamedTuple):
    process: Process
    states: list[str]
    actions: list[str]
    start: Floats


# For each action and state: the action taken; and cumulative chances and rewards by next state.
Moves = tuple[Integers, Floats, Floats]


@inner_kernel
def _drawn(cumulative: Floats, draw: float) -> int:
    """The first state whose cumulative chance reaches the draw."""
    state, states = 0, len(cumulative)
    while states > 1:
        half = states // 2
        state += half * (cumulative[np.uint64(state + half - 1)] < draw)
        states -= half
    return state


@inner_kernel
def _move(moves: Moves, action: int, here: int, draw: float) -> tuple[int, float]:
    taken, cumulative, rewards = moves[0][action, here], moves[1], moves[2]
    there = _drawn(cumulative[taken, here], draw)
    return there, rewards[taken, here, there]


@step
def _restart(
    runs: Bools, cumulative: Floats, draws: Floats, place: Integers, so_far: Floats
) -> None:
    for run in range(len(runs)):
        if runs[run]:
            place[run], so_far[:, run] = _drawn(cumulative, draws[run]), 0.0


@step
def _take(moves: Moves, actions: Integers, draws: Floats, place: Integers, rewards: Floats) -> None:
    for run in range(len(place)):
        place[run], rewards[run] = _move(moves, actions[run], place[run], draws[run])


@step
def _keep_score(
    terms: tuple[Bools, float, int], place: Integers, so_far: Floats, tallies: Floats, over: Bools
) -> None:
    """The first tally has the reward. `over` marks episodes that end, and those cut short."""
    ends, discount, horizon = terms
    for run in range(len(place)):
        so_far[0, run] += tallies[0, run]
        so_far[1, run] += tallies[0, run] * discount ** so_far[2, run]
        so_far[2, run] += 1
        over[0, run] = ends[place[run]]
        over[1, run] = so_far[2, run] == horizon and not over[0, run]
        tallies[4, run] = ended = over[0, run] or over[1, run]
        for row in range(3):
            tallies[1 + row, run] = so_far[row, run] if ended else 0.0


@step
def _foregone(moves: Moves, draws: Floats, place: Integers, rewards: Floats) -> None:
    for action in range(len(rewards)):
        for run in range(len(place)):
            rewards[action, run] = _move(moves, action, place[run], draws[run])[1]


@step
def _columns(table: Array, place: Integers, out: Array) -> None:
    for action in range(len(out)):
        for run in range(len(place)):
            out[action, run] = table[action, np.uint64(place[run])]


class ProcessMarket(Market):
    """One player, in episodes. A round is one step."""

    theory = "Optimal"
    repeats = False
    measures = (
        Measure("reward", "The mean reward of a step", unit="per round"),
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
        discount: Share = Field(
            0.95, description="The discount factor γ of the benchmarks, and of rules that give none"
        )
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
        taken = np.where(process.is_open, own, process.is_open.argmax(axis=0))
        self._moves = taken, process.transitions.cumsum(axis=2), process.rewards
        vars(self).pop("solution", None)
        return [Actions.labelled(labels)]

    def setup(self) -> None:
        self.state("place", 1, dtype=np.int64)
        self.state("so_far", 3)
        self.restart(np.ones(self.runs, bool))

    @compiled
    def restart(self, runs: Bools) -> None:
        draws = self.random.uniform("start")[0]
        _restart(runs, self.start_chances.cumsum(), draws, self.place[0], self.so_far)

    def payoff_bounds(self) -> tuple[float, float]:
        possible = self.process.rewards[
            (self.process.transitions > 0) & ~self.process.ends[:, None]
        ]
        return possible.min(), possible.max()

    @compiled
    def clear(self, actions: Integers) -> Outcome:
        tallies, over = np.empty((len(self.tallies), self.runs)), np.empty((2, self.runs), bool)
        draws, place = self.random.uniform("transition")[0], self.place[0]
        _take(self._moves, actions[0], draws, place, tallies[0])
        terms = self.process.ends, float(self.discount), self.horizon or 0
        _keep_score(terms, place, self.so_far, tallies, over)
        return Outcome(tallies[:1], tallies, terminated=over[0], truncated=over[1])

    @compiled
    def foregone_payoffs(self, actions: Integers, wanted: Bools | bool = True) -> Floats:
        """Of this step alone."""
        rewards = np.empty((1, self.action_counts[0], self.runs))
        _foregone(self._moves, self.random.uniform("transition")[0], self.place[0], rewards[0])
        return rewards

    @compiled
    def action_worth(self) -> Floats:
        """With the best play from the next step on."""
        return self._here(np.take_along_axis(self.solution.action_values.T, self._moves[0], axis=0))

    @compiled
    def discrete_state(self) -> Integers:
        return self.place

    @compiled
    def action_mask(self) -> Bools:
        return self._here(self.process.is_open)

    def _here(self, table: Array) -> Array:
        """table[action, state] in each run's state, as [1, actions, runs]."""
        _columns(table, self.place[0], out := np.empty((len(table), self.runs), table.dtype))
        return out[None]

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
        states: tuple[Name, ...] = Field(min_length=1, description="The names of the states")
        actions: tuple[Name, ...] = Field(min_length=1, description="The names of the actions")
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
