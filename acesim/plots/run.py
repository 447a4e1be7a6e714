"""One run as the pictures need it, whether it is stored or live."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from acesim.core.arrays import Floats, Integers
from acesim.core.market import Market
from acesim.core.measures import UnitNames

References = Mapping[str, Mapping[str, float | None]]
"""What each theory predicts for each measure."""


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

    def references_within(self, measure: str, low: float, high: float) -> dict[str, float]:
        return {name: x for name, x in self.references(measure).items() if low <= x <= high}

    def label(self, axis: str) -> str:
        """The words for an axis of actions, or a detail, with its unit."""
        return self.unit_names.label(axis)


def of_measure(references: References, measure: str) -> dict[str, float]:
    """What each theory predicts for one measure."""
    values = {theory: own.get(measure) for theory, own in references.items()}
    return {theory: value for theory, value in values.items() if value is not None}
