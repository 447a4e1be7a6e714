"""Evolutionary programming."""

from typing import Any

import numpy as np
from pydantic import Field

from acesim.base.arrays import Bools, Floats, Integers
from acesim.core.needs import Feedback, Need, Observation
from acesim.core.rule import Setting
from acesim.kernels.steps import compiled, step
from acesim.rules.evolution.candidates import Candidates, reflect
from acesim.rules.evolution.cycle import Evolution
from acesim.rules.evolution.positions import look_up

STATES = 4
NUDGE = 0.1
INPUTS_SHOWN = 50


@step
def _move(
    genes: Floats, numbers: Integers, seen: Integers, shape: Any, active: Bools, situation: Integers
) -> None:
    states, width, axes = shape
    for trader in range(len(active)):
        for run in range(active.shape[1]):
            if active[trader, run]:
                move = situation[trader, run] * width + axes + seen[trader, run]
                situation[trader, run] = genes[trader, run, numbers[trader, run], move] * states


@step
def _meet(fitness: Floats, count: int, ends: Integers, draws: Floats, wins: Floats) -> None:
    first = 0
    for end in ends:
        if first == count:
            break
        for member in range(first, end):
            won = 0
            for draw in draws[member]:
                won += fitness[member] >= fitness[np.uint64(first + int(draw * (end - first)))]
            wins[member] = won
        first = end


@step
def _mutate(genes: Floats, count: int, shape: Any, numeric: int, draws: Floats, z: Floats) -> None:
    states, width, axes = shape
    for child in range(count):
        own = draws[child]
        kind, state, column, way, fresh = own[0], own[1], own[2], own[3], own[4]
        # Outputs and moves change equally often, however many more moves there are.
        of_output = kind < 0.5 or states == 1
        gene = int(state * states) * width
        gene += int(column * axes if of_output else axes + column * (width - axes))
        nudged = genes[child, gene] + NUDGE * z[child, 0]
        genes[child, gene] = nudged if of_output and numeric and way < 0.75 else fresh


class EvolutionaryProgramming(Evolution):
    """Breeds finite-state machines, by mutation alone (Fogel, Owens and Walsh, 1966).

    A machine starts in state 0. In state s it plays output(s), and on seeing x it moves to

        s′ = next(s, x)

    It sees the state that it observes, or else, in a game of two actions, its rival's move. Each
    machine meets q others at random, and those that beat the most survive. A child is a survivor
    with one output or one move redrawn; an output that is a number may instead take a small step.
    """

    name = "evolutionary-programming"
    citation = (
        "Fogel, L. J., Owens, A. J. and Walsh, M. J. (1966). Artificial Intelligence through "
        "Simulated Evolution. Wiley."
    )

    class Parameters(Evolution.Parameters):
        states: int | None = Field(
            None,
            ge=1,
            le=100,
            description=f"A machine's most. By default {STATES}, or 1 if it sees nothing",
        )
        opponents: int = Field(
            5,
            ge=1,
            le=100,
            description="q, the number of others that each machine is compared with",
        )

    parameters: Parameters

    def plan(self, setting: Setting) -> set[Need]:
        self._of_rival = not setting.has_states and Need.COOPERATIVE_ACTION in setting.provides
        if self._of_rival:
            return {Need.RIVAL_ACTION}
        return {Need.DISCRETE_STATE} if setting.has_states else set()

    def read_market(self, setting: Setting) -> None:
        self._inputs = self.state_count if setting.has_states else 1 + self._of_rival
        self._states = self.parameters.states or (STATES if self._inputs > 1 else 1)
        self._width = self.positions.axes + self._inputs  # a state's output, and then its moves
        self._shape = self._states, self._width, self.positions.axes
        super().read_market(setting)

    @property
    def reacts(self) -> bool:
        return self._states > 1

    remembers = reacts

    @property
    def length(self) -> int:
        return self._states * self._width

    @compiled
    def create(self, newcomers: Candidates) -> Floats:
        return newcomers.uniform("genes", self.length)

    @compiled
    def act(self, genes: Floats, numbers: Integers, observation: Observation) -> Integers:
        outputs = np.empty((*numbers.shape, self.positions.axes))
        look_up(genes, numbers, self.situation, self._width, outputs)
        return self.positions.actions(outputs)

    @compiled
    def advance(self, feedback: Feedback) -> None:
        after = feedback.next_observation
        seen = after.rival_action if self._of_rival else after.discrete_state
        seen = np.zeros_like(self.situation) if seen is None else seen
        _move(self.genes, self.on_trial, seen, self._shape, feedback.active, self.situation)

    @compiled
    def merit(self, members: Candidates, ends: Integers, fitness: Floats) -> Floats:
        draws = members.uniform("opponents", self.parameters.opponents)
        _meet(fitness, members.size, ends, draws, wins := np.empty_like(fitness))
        return wins

    def usual_breeding(self) -> dict[str, float]:
        return {"states": self._states}

    @compiled
    def breed(self, children: Candidates, genes: Floats, mates: Floats) -> None:
        draws, numeric = children.uniform("mutation", 5), bool(self.actions[0].axes)
        _mutate(genes, children.size, self._shape, numeric, draws, children.normal(draws[:, 4:]))
        reflect(genes, children.size, 1)

    def spell(self, genes: Floats, trader: int) -> str:
        """The states that it can reach, numbered in the order that they are met."""
        rows, axes = genes.reshape(self._states, -1), self.positions.axes
        outputs = self.positions.labels(rows[:, :axes], trader)
        moves, reached = (rows[:, axes:] * self._states).astype(np.int64).tolist(), [0]
        for state in reached:
            reached += [each for each in dict.fromkeys(moves[state]) if each not in reached]
        if len({outputs[state] for state in reached}) == 1:
            return f"always {outputs[0]}"
        inputs = [f"on state {seen}" for seen in range(min(self._inputs, INPUTS_SHOWN))]
        if self._of_rival:
            inputs = [f"on {self.actions[trader].label(action)}" for action in range(2)]
        inputs = inputs if self._inputs > 1 else ["then"]
        lines = []
        for number, state in enumerate(reached):
            pairs = zip(inputs, moves[state], strict=False)
            ways = [f"{seen} → {reached.index(target)}" for seen, target in pairs]
            ways += ["..."] * (self._inputs > INPUTS_SHOWN)
            lines.append(f"{number}: play {outputs[state]}, {', '.join(ways)}")
        return "; ".join(lines)
