"""Candidates that are a table: one action for each situation."""

from abc import abstractmethod

import numpy as np
from pydantic import Field

from acesim.base.arrays import Bools, Floats, Integers
from acesim.core.needs import Feedback, Need, Observation
from acesim.core.rule import Setting
from acesim.kernels.steps import compiled, step
from acesim.rules.evolution.cycle import Evolution
from acesim.rules.evolution.positions import look_up

ENTRIES_SHOWN = 100
SITUATIONS = 5  # those of `five-bits`


@step
def _as_moves(cooperative: Integers, actions: Integers) -> None:
    """From bits, in which 1 is to cooperate."""
    for trader, cooperate in enumerate(cooperative):
        for run in range(actions.shape[1]):
            actions[trader, run] = cooperate if actions[trader, run] else 1 - cooperate


@step
def _after_moves(
    actions: Integers, rivals: Integers, cooperative: Integers, active: Bools, situation: Integers
) -> None:
    for trader, cooperate in enumerate(cooperative):
        for run in range(actions.shape[1]):
            own, rival = actions[trader, run] == cooperate, rivals[trader, run] == cooperate
            if active[trader, run]:
                situation[trader, run] = 4 - 2 * own - rival


@step
def _next_in_sequence(moves: int, active: Bools, situation: Integers) -> None:
    for trader in range(len(active)):
        for run in range(active.shape[1]):
            later = situation[trader, run] + active[trader, run]
            situation[trader, run] = later if later < moves else 0


class Table(Evolution):
    """The situations are the first of these that applies:

    the steps of a sequence of `moves`; the states that it observes; the five of a game of two
    actions; or just one.
    """

    class Parameters(Evolution.Parameters):
        moves: int | None = Field(
            None, ge=1, le=10_000, description="A candidate is a sequence of so many actions"
        )

    @property
    @abstractmethod
    def genes_an_entry(self) -> int: ...

    @compiled
    @abstractmethod
    def decode(self, entries: Floats) -> Floats:
        """[any, genes of an entry] as [any, axes]."""

    def plan(self, setting: Setting) -> set[Need]:
        self._moves = self.parameters.moves
        plain = not self._moves and not setting.has_states
        self.replies = plain and Need.COOPERATIVE_ACTION in setting.provides
        if self.replies:
            return {Need.COOPERATIVE_ACTION, Need.RIVAL_ACTION}
        return set() if self._moves or plain else {Need.DISCRETE_STATE}

    @property
    def entries(self) -> int:
        states = self.state_count if Need.DISCRETE_STATE in self.given else 1
        return self._moves or (SITUATIONS if self.replies else states)

    @property
    def reacts(self) -> bool:
        return self.entries > 1

    @property
    def remembers(self) -> bool:
        return self.replies or bool(self._moves)

    def usual_trial(self, setting: Setting) -> int:
        return self._moves or super().usual_trial(setting)

    @property
    def length(self) -> int:
        return self.entries * self.genes_an_entry

    @compiled
    def act(self, genes: Floats, numbers: Integers, observation: Observation) -> Integers:
        seen, width = observation.discrete_state, self.genes_an_entry
        entries = np.empty((*numbers.shape, width))
        look_up(genes, numbers, self.situation if seen is None else seen, width, entries)
        positions = self.decode(entries.reshape(-1, width))
        actions = self.positions.actions(positions.reshape(*numbers.shape, -1))
        if self.replies:
            _as_moves(self.cooperative_action, actions)
        return actions

    @compiled
    def advance(self, feedback: Feedback) -> None:
        if self.replies:
            moves = feedback.action, feedback.next_observation.rival_action
            _after_moves(*moves, self.cooperative_action, feedback.active, self.situation)
        else:
            _next_in_sequence(self.entries, feedback.active, self.situation)

    def spell(self, genes: Floats, trader: int) -> str:
        positions = self.decode(genes.reshape(self.entries, -1))
        if self.replies:
            return "".join(np.where(positions[:, 0] >= 0.5, "1", "0"))
        labels = self.positions.labels(positions[:ENTRIES_SHOWN], trader)
        if self.reacts and not self._moves:
            labels = [f"state {state}: {label}" for state, label in enumerate(labels)]
        return "; ".join(labels + ["..."] * (self.entries > ENTRIES_SHOWN))
