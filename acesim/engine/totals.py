"""Sums over the measured rounds, where a round has a length: energy and money, not their rates."""

import numpy as np

from acesim.base.arrays import Floats
from acesim.cases.case import Case
from acesim.core.market import Market
from acesim.core.measures import FLOW, INCOME, USUAL_UNITS, Measure

PREFIX = "total_"
UNITS = {FLOW: "{units}", INCOME: "{currency}"}


def flows_of(market: Market) -> list[Measure]:
    return [own for own in market.measures if own.unit in UNITS and not own.per]


def measures_of(market: Market) -> list[Measure]:
    words = "{} over all the measured rounds"
    return [
        Measure(PREFIX + own.name, words.format(own.words), UNITS[own.unit], headline=False)
        for own in flows_of(market)
    ]


def details_of(details: tuple[str, ...]) -> list[str]:
    """Those of a trader's that add up."""
    return [name for name in details if USUAL_UNITS.get(name) in UNITS]


def weights_of(case: Case) -> Floats:
    """What each round of a pass counts for in a total."""
    assert case.calendar is not None
    return case.calendar.hours if case.unit_names.are_hourly else np.ones(1)


def measured_weights(case: Case) -> Floats:
    """The same for the measured rounds, or as many of them as make a pass."""
    weights = weights_of(case)
    return weights[
        (case.rounds - 1 - np.arange(min(case.average_last, len(weights)))) % len(weights)
    ]
