"""Keeps what the rules have learned once a run has ended."""

from typing import Any

import numpy as np

from acesim.base import limits
from acesim.base.arrays import Bools, Integers
from acesim.core.needs import Observation
from acesim.core.rule import Rule
from acesim.engine.batch import Batch
from acesim.engine.group import Group
from acesim.engine.loop import Recorder


class LearnedRecorder(Recorder):
    """What each rule ended up with, in as many of the first runs as fit the stated size."""

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        contexts = len(batch.market.context_shares)
        actions = int(batch.market.action_counts.sum()) * contexts
        first_runs = max(1, limits.LEARNED_NUMBERS // actions)
        self.recorded = int((batch.runs < first_runs).sum())
        shape = (self.recorded, len(batch.market.traders), contexts)
        self.probabilities = np.full(shape, None, object)
        self.greedy = np.full(shape, np.nan)
        self.descriptions = np.full(shape, None, object)
        self.action_values = np.full(shape, None, object)
        states = max(getattr(group.rule, "state_count", 1) for group in batch.groups)
        cells = max(states, batch.market.state_count) * actions
        self._runs, self._with_values = batch.runs, limits.LEARNED_VALUES // cells

    def close(self, batch: Batch, ending: Bools) -> None:
        columns = np.flatnonzero(ending & (self.slots < self.recorded))
        if len(columns):
            for group, observation in zip(batch.groups, batch.observations(), strict=True):
                for context in range(len(group.rules)):
                    self._ask(group, observation, context, columns)

    def _ask(self, group: Group, observation: Observation, context: int, columns: Integers) -> None:
        rule = group.rules[context]
        probabilities, greedy = rule.probabilities(observation), rule.greedy(observation)
        slots = self.slots[columns]
        for row, trader in enumerate(group.traders):
            if probabilities is not None:
                own = probabilities[row, : rule.action_counts[row]].T[columns]
                self.probabilities[slots, trader, context] = np.fromiter(own, object, len(own))
            if greedy is not None:
                self.greedy[slots, trader, context] = greedy[row, columns]
            if type(rule).action_values is not Rule.action_values:
                for slot, run in zip(slots, columns, strict=True):
                    if self._runs[slot] < self._with_values:
                        values: Any = rule.action_values(row, run)
                        self.action_values[slot, trader, context] = np.ravel(values)
            if type(rule).describe is not Rule.describe:
                self.descriptions[slots, trader, context] = [
                    rule.describe(row, run) for run in columns
                ]
