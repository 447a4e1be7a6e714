"""Ends a run once no trader's strategy has changed for a set number of rounds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from acesim.base.arrays import Bools, Integers
from acesim.base.errors import Fault, InputError
from acesim.cases.case import Case
from acesim.core.component import Component
from acesim.core.measures import Measure
from acesim.core.needs import Observation
from acesim.engine.group import Group
from acesim.engine.round import Feature, Round, result_of
from acesim.kernels.draws import Clock
from acesim.kernels.steps import in_python, is_compiled, step, when

MEASURES = (
    Measure("stable", "1 if its strategies became stable, and 0 if it hit the cap", unit="share"),
    Measure("rounds_to_stable", "The last round in which a strategy changed, if none did after"),
)


@step
def _watch(round: int, greedy: Integers, before: Integers, changed_in: Integers) -> None:
    for trader in range(len(greedy)):
        for run in range(len(changed_in)):
            differs = greedy[trader, run] != before[trader, run]
            changed_in[run] = max(changed_in[run], round * differs)
            before[trader, run] = greedy[trader, run]


@step
def _latest(last_change: Integers, changed_in: Integers) -> None:
    for trader in range(len(last_change)):
        for run in range(len(changed_in)):
            changed_in[run] = max(changed_in[run], last_change[trader, run])


@step
def _judge(round: int, changed_in: Integers, terms: Any, cells: Any, ending: Bools) -> None:
    """With a series, a run ends only where the cap would: at the same place in a pass."""
    (window, not_before, cap, period, measured), (measured_from, ended_in, until) = terms, cells
    earliest = cap
    for last in changed_in:
        earliest = min(earliest, last + window)
    earliest = min(max(earliest, not_before), cap)
    measured_from[0] = earliest - measured + 1
    if round >= max(earliest, not_before) and (cap - round) % period == 0:
        for run, last in enumerate(changed_in):
            ending[run] = last + window <= round
            if ending[run]:
                ended_in[0] = until[0] = round


class Stability(Component, Feature):
    """A rule with a `last_change` of its own is trusted. For others, `greedy` is watched."""

    greedy: Integers
    changed_in: Integers  # [runs]

    def __init__(self, groups: Sequence[Group], case: Case) -> None:
        self.window, self._last_event = case.stop_when_stable or 0, case.last_event
        learning = [(rule, own) for own in groups for rule in own.rules if rule.learns]
        # A strategy that holds still while its rule mostly explores has not settled.
        explored = case.planned_rounds * any(rule.explores_to_the_end for rule, _ in learning)
        # The benchmarks are those of the rounds before the cap, so a run's must be like them.
        varies = self._last_event or case.period > 1
        measured = max(self._last_event - 1, 0) + case.average_last if varies else 0
        self._not_before = max(explored, measured)
        self._reporting = [rule for rule, _ in learning if rule.last_change is not None]
        self._watched = [rule for rule, _ in learning if rule.last_change is None]
        for rule, group in learning:
            if rule in self._watched and (group.observes or rule.greedy(Observation()) is None):
                problem = (
                    f'"{rule.name}" does not say when its strategy changes. Choose another '
                    "rule, or give it a greedy method or, if it observes, a last_change"
                )
                raise InputError([Fault("stop_when_stable", problem)])

    def forked(self, earlier: list[Feature], clock: Clock, kept: Integers) -> None:
        """A fork plays on for as long as it is asked."""

    def setup(self) -> None:
        self.state("greedy", sum(rule.traders for rule in self._watched), -1, dtype=np.int64)
        self.state("changed_in", (), self._last_event, dtype=np.int64)

    def learn(self, round: Round) -> None:
        first, case = 0, round.case
        for rule in self._watched:
            before, first = self.greedy[first : first + rule.traders], first + rule.traders
            greedy = result_of(rule.greedy, before.shape, np.int64, Observation())
            _watch(round.number, greedy, before, self.changed_in)
        # The earliest end only moves later, so there is no need to look before it is near.
        with when(round.now, round.measured_from):
            self._hear_the_rules()
            terms = self.window, self._not_before, case.rounds, case.period, case.average_last
            cells = round.measured_from, round.ended_in, round.until
            _judge(round.number, self.changed_in, terms, cells, round.ending)

    def _hear_the_rules(self) -> None:
        def hear(rule: Any) -> None:
            self.changed_in[:] = np.maximum(self.changed_in, rule.last_change.max(axis=0))

        for rule in self._reporting:
            if is_compiled(rule.learn):
                _latest(rule.last_change, self.changed_in)
            else:
                in_python(hear, rule)

    def last_change(self) -> Integers:
        """[runs]."""
        self._hear_the_rules()
        return self.changed_in

    def earliest_ends(self) -> Integers:
        """[runs], if the cap does not come first."""
        return np.maximum(self.last_change() + self.window, self._not_before)
