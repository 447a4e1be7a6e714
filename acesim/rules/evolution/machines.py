"""Evolutionary programming."""

import numpy as np
from pydantic import Field

from acesim.core.arrays import Floats, Integers
from acesim.core.needs import Feedback, Need, Observation
from acesim.core.rule import Setting
from acesim.rules.evolution.cycle import Draw, Evolution, Parents
from acesim.rules.evolution.variation import normal, reflected

STATES = 4
NUDGE = 0.1
INPUTS_SHOWN = 50


class EvolutionaryProgramming(Evolution):
    """Breeds finite-state machines, by mutation alone (Fogel, Owens and Walsh, 1966).

    A machine starts in state 0. In state s it plays output(s), and on seeing x it moves to

        s′ = next(s, x)

    It sees the state that it observes, or else, in a game of two actions, its rival's move. Each
    machine meets q others at random, and those that beat the most survive. A child is a survivor
    with one output or one move redrawn; an output that is a number may instead take a small step.
    """

    name = "evolutionary-programming"

    class Parameters(Evolution.Parameters):
        states: int | None = Field(
            None,
            ge=1,
            le=100,
            description=f"A machine's most. By default {STATES}, or 1 if it sees nothing",
        )
        opponents: int = Field(5, ge=1, le=100, description="q")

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
        super().read_market(setting)

    @property
    def reacts(self) -> bool:
        return self._states > 1

    remembers = reacts

    @property
    def length(self) -> int:
        return self._states * self._width

    def _as_states(self, genes: Floats) -> Integers:
        return (genes * self._states).astype(np.int64)

    def create(self, draw: Draw) -> Floats:
        return draw("genes", self.length)

    def act(self, genes: Floats, places: Integers, observation: Observation) -> Integers:
        rows = places * self._states + self.situation
        return self.positions.actions(genes.reshape(-1, self._width)[rows, : self.positions.axes])

    def next_situation(self, genes: Floats, places: Integers, feedback: Feedback) -> Integers:
        after = feedback.next_observation
        seen = after.rival_action if self._of_rival else after.discrete_state
        column = self.situation * self._width + self.positions.axes + (0 if seen is None else seen)
        return self._as_states(genes[places, column])

    def merit(self, fitness: Floats, draw: Draw) -> Floats:
        met = (draw("opponents", self.parameters.opponents) * fitness.shape[1]).astype(np.int64)
        theirs = fitness[np.arange(len(fitness))[:, None, None], met]
        return (fitness[:, :, None] >= theirs).sum(axis=2)

    def breed(self, parents: Parents, draw: Draw) -> Floats:
        children, axes = parents.first, self.positions.axes
        kind, state, column, way, fresh = draw("mutation", 5).T
        # Outputs and moves change equally often, however many more moves there are.
        of_output = (kind < 0.5) | (self._states == 1)
        column = np.where(of_output, column * axes, axes + column * self._inputs).astype(np.int64)
        place = np.arange(len(children)), self._as_states(state) * self._width + column
        nudged = reflected(children[place] + NUDGE * normal(fresh))
        numeric = bool(self.actions[0].axes)
        children[place] = np.where(of_output & numeric & (way < 0.75), nudged, fresh)
        return children

    def spell(self, genes: Floats, trader: int) -> str:
        """The states that it can reach, numbered in the order that they are met."""
        rows, axes = genes.reshape(self._states, -1), self.positions.axes
        outputs = self.positions.labels(rows[:, :axes], trader)
        moves, reached = self._as_states(rows[:, axes:]).tolist(), [0]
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
