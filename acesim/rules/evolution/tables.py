"""Candidates that are a table: one action for each situation."""

from abc import abstractmethod

import numpy as np
from pydantic import Field

from acesim.core.arrays import Floats, Integers
from acesim.core.needs import Feedback, Need, Observation
from acesim.core.rule import Setting
from acesim.rules.evolution.cycle import Evolution
from acesim.rules.replies import SITUATIONS, cooperated, reply_number

ENTRIES_SHOWN = 100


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

    @abstractmethod
    def decode(self, entries: Floats) -> Floats:
        """[..., genes of an entry] as [..., positions]."""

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

    def act(self, genes: Floats, places: Integers, observation: Observation) -> Integers:
        seen = observation.discrete_state
        entry = self.situation if seen is None else seen
        chosen = genes.reshape(-1, self.genes_an_entry)[places * self.entries + entry]
        actions = self.positions.actions(self.decode(chosen))
        return actions ^ 1 ^ self.cooperative_action[:, None] if self.replies else actions

    def next_situation(self, genes: Floats, places: Integers, feedback: Feedback) -> Integers:
        if self.replies:
            return reply_number(*cooperated(self, feedback))
        return (self.situation + 1) % self.entries

    def spell(self, genes: Floats, trader: int) -> str:
        positions = self.decode(genes.reshape(self.entries, -1))
        if self.replies:
            return "".join(np.where(positions[:, 0] >= 0.5, "1", "0"))
        labels = self.positions.labels(positions[:ENTRIES_SHOWN], trader)
        if self.reacts and not self._moves:
            labels = [f"state {state}: {label}" for state, label in enumerate(labels)]
        return "; ".join(labels + ["..."] * (self.entries > ENTRIES_SHOWN))
