"""Tells when no trader's strategy has changed for a set number of rounds."""

from collections.abc import Sequence

import numpy as np

from acesim.core.arrays import Integers
from acesim.core.case import Case
from acesim.core.component import Component
from acesim.core.errors import Fault, InputError
from acesim.core.measures import Measure
from acesim.engine.group import Group

MEASURES = (
    Measure("stable", "1 if its strategies became stable, and 0 if it hit the cap", unit="share"),
    Measure("rounds_to_stable", "The last round in which a strategy changed, if none did after"),
)


class Stability(Component):
    """A rule with a `last_change` of its own is trusted. For others, `greedy` is watched."""

    greedy: Integers
    changed_in: Integers  # [runs]

    def __init__(self, groups: Sequence[Group], case: Case) -> None:
        self.window, self._last_event, self._case = (
            case.stop_when_stable or 0,
            case.last_event,
            case,
        )
        learning = [group for group in groups if group.rule.learns]
        # A strategy that holds still while its rule mostly explores has not settled.
        explored = case.planned_rounds * any(group.rule.explores_to_the_end for group in learning)
        # The benchmarks are those of the rounds before the cap, so a run's must be like them.
        varies = self._last_event or case.period > 1
        measured = max(self._last_event - 1, 0) + case.average_last if varies else 0
        self._not_before = max(explored, measured)
        self._reporting = [group.rule for group in learning if group.rule.last_change is not None]
        self._watched = [group for group in learning if group.rule.last_change is None]
        self.earliest_end = 0

    def setup(self) -> None:
        for group in self._watched:
            if group.observes or group.rule.greedy(group.observation) is None:
                problem = (
                    f'"{group.rule.name}" does not say when its strategy changes. Choose another '
                    "rule, or give it a greedy method or, if it observes, a last_change"
                )
                raise InputError([Fault("stop_when_stable", problem)])
        self.state("greedy", sum(g.rule.traders for g in self._watched), -1, dtype=np.int64)
        self.state("changed_in", (), self._last_event, dtype=np.int64)

    def update(self) -> None:
        """Called after every round."""
        if self._watched:
            greedy = np.vstack([g.rule.greedy(g.observation) for g in self._watched])  # type: ignore[misc]
            self.changed_in[(greedy != self.greedy).any(axis=0)] = max(self.round, self._last_event)
            self.greedy = greedy

    def last_change(self) -> Integers:
        """[runs]. It also brings `earliest_end`, before which no run is stable, up to date."""
        last = self.changed_in
        for rule in self._reporting:
            last = np.maximum(last, rule.last_change.max(axis=0))  # type: ignore[union-attr]
        self.earliest_end = max(int(last.min()) + self.window, self._not_before)
        return last

    def allows_end_after(self, round: int) -> bool:
        """With a series, a run ends only where the cap would: at the same place in a pass."""
        is_in_step = (self._case.rounds - round) % self._case.period == 0
        return is_in_step and round >= max(self.earliest_end, self._not_before)
