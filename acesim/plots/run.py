"""One run as the pictures need it, whether it is stored or live."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from acesim.core.arrays import Floats, Integers
from acesim.core.calendar import Calendar
from acesim.core.market import Market
from acesim.core.measures import UnitNames
from acesim.core.terms import References
from acesim.markets.goods.market import GoodsMarket


@dataclass(frozen=True)
class Rounds:
    """Some rounds of all traders, the last one included. Arrays are [rounds, traders]."""

    numbers: Integers
    actions: Integers
    details: Mapping[str, Floats]
    averaged: bool = False  # whether the details are means since the row before


@dataclass(frozen=True)
class RunView:
    """Before the first round its arrays have no rows."""

    market: Market
    unit_names: UnitNames
    calendar: Calendar | None
    learners: Sequence[bool]  # by trader
    path: Rounds  # as close together as they are known
    whole: Rounds  # spread over the whole run
    rounds: Integers  # at which a mean of each measure ends
    measures: Mapping[str, Floats]
    probabilities: Sequence[Floats | None]  # by trader; None if its rule gives none
    action_values: Sequence[Floats | None]  # the same, each [states, actions]
    price_duration: Callable[[], tuple[Floats, Floats]]  # shares, and prices[shares, runs at hand]
    profits: Callable[[], Floats]  # per round, as [traders, all runs at hand]
    # Who is forced to deviate, and everyone's choices as [steps, traders, all runs at hand].
    deviation: Callable[[], tuple[int, Floats] | None]

    @property
    def names(self) -> list[str]:
        return [trader.name for trader in self.market.traders]

    @property
    def has_played(self) -> bool:
        return len(self.rounds) > 0

    @property
    def last_round(self) -> int:
        return int(self.path.numbers[-1]) if len(self.path.numbers) else 0

    def curves(self) -> Any:
        """An auction's last round, unit by unit."""
        market: Any = self.market
        return market.curves(self.last_round, self.path.actions[-1] if self.last_round else None)

    def references(self, measure: str) -> dict[str, float]:
        return of_measure(self.market.references(), measure)

    def references_along(self, axis: str, low: float, high: float) -> dict[str, float]:
        """For single traders' choices. Only a price compares: another measure may be a total."""
        if axis != "price":
            return {}
        found = {}
        benchmarks = self.market.benchmarks() if isinstance(self.market, GoodsMarket) else {}
        for name, value in self.references("price").items():
            differ = np.ptp(benchmarks.get(f"{name.lower()}_prices") or 0) > 1e-6 * abs(value)
            if low <= value <= high:
                found[f"{name}, mean" if differ else name] = value
        return found

    def label(self, axis: str) -> str:
        """The words for an axis of actions, or a detail, with its unit."""
        return self.unit_names.label(axis)


def of_measure(references: References, measure: str) -> dict[str, float]:
    """What each theory predicts for one measure."""
    values = {theory: own.get(measure) for theory, own in references.items()}
    return {theory: value for theory, value in values.items() if value is not None}
