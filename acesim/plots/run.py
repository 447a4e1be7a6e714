"""A case and its first run as pictures and tables need them, whether stored or live."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from acesim.base.arrays import Floats, Integers
from acesim.cases.terms import References
from acesim.cases.varying.market import VaryingMarket
from acesim.core.measures import USUAL_UNITS, Measure, UnitNames
from acesim.inputs.calendar import Calendar


@dataclass(frozen=True)
class Rounds:
    """Some rounds of all traders, the last one included. Arrays are [rounds, traders]."""

    numbers: Integers
    actions: Integers
    details: Mapping[str, Floats]
    averaged: bool = False  # whether the details are means since the row before


@dataclass(frozen=True)
class CaseView:
    """All the runs of one case. In the app there is one run.

    Attributes:
        name: its values of the swept keys.
        predicted: for the measured rounds, {name of a theory: {measure: value}}.
        profits: `profits()` gives each trader's profit per round, as [traders, runs].
        table: `table(name)` gives its rows of one of the market's own tables, as a DataFrame.
            `table(name, runs)` gives those of the first runs of a `Record`.
    """

    name: str
    predicted: References
    profits: Callable[[], Floats]
    table: Callable[..., pd.DataFrame]


@dataclass(frozen=True)
class RunView:
    """Run 0 of a case, as a picture gets it. Before the first round its arrays have no rows.

    Attributes:
        market: on the terms of the last round. Of a stored run, its state is not kept.
        case: the `CaseView` of all the runs.
        learners: whether each trader's rule learns.
        path, whole: rounds as close together as they are known, and spread over the whole run.
            Each has `numbers`, and as [rounds, traders] the `actions` and the `details` by name.
        rounds, measures: each measure's means over stretches that end at these rounds.
        probabilities: each trader's chance of each action, or None if its rule gives none.
        action_values: `action_values(trader)` is [states, actions], or None likewise.
        deviation: `deviation()` gives who is forced to deviate, and everyone's choices as
            [steps, traders, runs]; or None.
        contexts: each trader's in the last round. Its probabilities and values are for that one.
        varying: if keys are drawn or follow a series, the market over all their values.
        stand_ins: for each name of a rule that the scenario has given to another, the rule that
            is played, as in `{"tit-for-tat": "q-learning"}`.
        is_stored: false in the app, where a picture has only some milliseconds.
    """

    market: Any
    case: CaseView
    unit_names: UnitNames
    calendar: Calendar | None
    learners: Sequence[bool]
    path: Rounds
    whole: Rounds
    rounds: Integers
    measures: Mapping[str, Floats]
    probabilities: Sequence[Floats | None]
    action_values: Callable[[int], Floats | None]
    deviation: Callable[[], tuple[int, Floats] | None]
    contexts: Sequence[int]
    varying: VaryingMarket | None = None
    stand_ins: Mapping[str, str] = field(default_factory=dict)
    is_stored: bool = False

    def __post_init__(self) -> None:
        if isinstance(whole := self.market, VaryingMarket):
            own = [context // whole.schedule.contexts for context in self.contexts]
            vars(self).update(varying=whole, market=whole.present, contexts=own)

    def foregone_payoffs(self, actions: Integers, trader: int) -> Floats:
        """Of each of its actions, beside others' `actions`; a mean over what it does not see."""
        column, whole = actions[:, None].copy(), self.varying
        if whole is None:
            return self.market.foregone_payoffs(column)[trader, :, 0]
        return whole.versions.expected_payoffs(column, trader, int(whole.version_numbers[0]))[
            trader, :, 0
        ]

    def last_values(self, only_known: bool) -> str:
        """Of the keys that vary, in words; or only of those that some trader can know."""
        if (whole := self.varying) is None:
            return ""
        known = {own for t in range(len(self.names)) for own in whole.schedule.known_to(t)}
        return whole.versions.in_words(int(whole.version_numbers[0]), known if only_known else None)

    @property
    def sees_draws(self) -> bool:
        """Whether some trader learns apart for each value of a draw."""
        return self.varying is not None and self.varying.schedule.contexts > 1

    @cached_property
    def cannot_rest(self) -> bool:
        """Whether some learner always gains by moving, so that a change is a turn of a cycle."""
        if not all(self.learners) or self.market.period > 1:
            return False
        return bool(self.market.benchmarks().get("pure_equilibria") == [])

    @property
    def names(self) -> list[str]:
        return [trader.name for trader in self.market.traders]

    @property
    def has_played(self) -> bool:
        return len(self.rounds) > 0

    @property
    def last_round(self) -> int:
        return int(self.path.numbers[-1]) if len(self.path.numbers) else 0

    @property
    def path_is_whole(self) -> bool:
        """Whether `path` goes back to the start. The app keeps only the latest rounds."""
        numbers = self.path.numbers
        return not len(numbers) or numbers[0] <= np.diff(numbers[:2]).max(initial=1)

    def references(self, measure: str) -> dict[str, float]:
        return of_measure((self.varying or self.market).references(), measure)

    def references_along(self, axis: str, low: float, high: float) -> dict[str, float]:
        """For single traders' choices. Only a price compares: another measure may be a total."""
        if axis != "price":
            return {}
        found = {}
        # With a series they take a whole pass to work out, which is too long for a frame.
        benchmarks = self.market.benchmarks() if self.market.period == 1 else {}
        for name, value in self.references("price").items():
            differ = np.ptp(benchmarks.get(f"{name.lower()}_prices") or 0) > 1e-6 * abs(value)
            if low <= value <= high:
                found[f"{name}, mean" if differ or self.varying else name] = value
        return found

    def label(self, axis: str) -> str:
        """The words for an axis of actions, or a detail, with its unit."""
        return Measure(axis, unit=self.unit(axis)).label

    def unit(self, axis: str) -> str:
        units = USUAL_UNITS | dict(self.market.detail_units)
        return self.unit_names.filled(units.get(axis, ""))


def of_measure(references: References, measure: str) -> dict[str, float]:
    """What each theory predicts for one measure."""
    values = {theory: own.get(measure) for theory, own in references.items()}
    return {theory: value for theory, value in values.items() if value is not None}
