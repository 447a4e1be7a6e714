"""How a case goes through time: the rows of its series that make a round, a pass, its events."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from acesim.base.errors import Fault, InputError
from acesim.base.parameters import Parameters
from acesim.cases.events import Event, Terms
from acesim.cases.varying.keys import Place, Varying, ever_varying
from acesim.core.measures import UnitNames
from acesim.inputs.calendar import HOUR, Calendar
from acesim.inputs.series import Series, lengths_in
from acesim.scenario.events import read_events


class Course(NamedTuple):
    parameters: Parameters  # the market's first, once it has seen the series
    events: tuple[Event, ...]
    are_dated: bool
    varying: Mapping[Place, Varying]
    rows_per_round: int
    period: int | None  # the rounds of a pass; None with no series
    calendar: Calendar | None  # of the rounds

    @property
    def notes(self) -> list[str]:
        if (calendar := self.calendar) is None or calendar.start is None:
            return []
        rounds = f"{calendar.rounds:,} rounds" if calendar.rounds > 1 else "one round"
        return [f"A pass is {rounds} of {calendar.step}, from {calendar.period_in_words}."]


def course_of(
    first: Terms,
    events: Any,
    changes: Mapping[str, Any],
    terms_with: Callable[[Mapping[str, Any], Mapping[str, int]], Terms],
    of_rows: Calendar | None,
    unit_names: UnitNames,
) -> Course:
    """`events`, `changes` and `terms_with` are as `read_events` takes them."""
    hours = of_rows.step.seconds / HOUR if of_rows and unit_names.are_hourly else None
    own = [vars(first[0]), *(vars(unit.keys) for unit in first[1])]

    def with_rows(rows: int | None) -> Course:
        def settled(parameters: Any, units: Any) -> tuple[Any, Any]:
            return parameters.for_series(units, rows or 1, hours), units

        def later(changes: Mapping[str, Any], since: Mapping[str, int]) -> Terms:
            terms = settled(*terms_with(changes, since))
            if terms[0].rows_per_round != count:
                raise InputError("would change how many rows of the series a round takes")
            return terms

        start = settled(*first)
        count = start[0].rows_per_round
        period = rows and _rounds_of_a_pass(rows, count)
        calendar = of_rows and of_rows.in_rounds_of(count)
        found, are_dated = read_events(events, changes, start, later, calendar)
        brought = (keys for event in found for keys in (event.market, *event.units.values()))
        if (longest := _longest(brought) or 0) > (rows or 0):
            return with_rows(longest)
        varying = ever_varying(start, found)
        if count > 1 and (faults := _not_by_row(varying, start, count)):
            raise InputError(faults)
        return Course(start[0], found, are_dated, varying, count, period, calendar)

    return with_rows(_longest(own))


def _longest(tables: Iterable[Mapping[str, Any]]) -> int | None:
    return max(lengths_in(tables), default=None)


def _rounds_of_a_pass(rows: int, rows_per_round: int) -> int:
    if rows % rows_per_round and rows_per_round % rows:
        problem = (
            f"takes {rows_per_round:,} rows of a series in each round, but the longest series has "
            f"{rows:,}. It must last a whole number of rounds, or fit a round a whole number of "
            "times; change either, or give a start and an end"
        )
        raise InputError([Fault("market", problem)])
    return max(1, rows // rows_per_round)


def _not_by_row(varying: Mapping[Place, Varying], terms: Terms, count: int) -> list[Fault]:
    """Of the keys that are given one value for a whole round."""
    problem = f"cannot follow a series while a round takes {count:,} rows; give it one number"
    places = (place for place, own in varying.items() if isinstance(own, Series))
    return [Fault(place.dotted(terms[1]), problem) for place in places]
