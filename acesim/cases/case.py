"""One fully resolved combination of a scenario's settings: all that is needed to play it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from acesim.base.arrays import Bools
from acesim.base.errors import InputError
from acesim.base.parameters import Parameters
from acesim.base.sides import section_of
from acesim.cases.events import Event, documents_of
from acesim.cases.trader_classes import TraderClasses
from acesim.cases.varying.draw import Draw
from acesim.cases.varying.keys import Place, Varying
from acesim.cases.varying.market import VaryingMarket
from acesim.core.component import Component, still_to_define
from acesim.core.market import Market, Unit, set_terms
from acesim.core.measures import UnitNames
from acesim.core.needs import Need
from acesim.core.outputs import Picture, by_name
from acesim.core.rule import Rule
from acesim.inputs.calendar import Calendar
from acesim.inputs.series import as_document

# Under `stop_when_stable` the last round is only a cap, so learning is planned for so many windows.
WINDOWS_PLANNED = 20


class RuleChoice(NamedTuple):
    type: type[Rule]
    parameters: Parameters


@dataclass(frozen=True, kw_only=True)
class Case:
    """It holds classes, not their names, so a worker needs no registry to play it."""

    market_type: type[Market]
    market_parameters: Parameters
    units: tuple[Unit, ...]
    rules: Mapping[str, RuleChoice]
    rounds: int
    planned: int | None = None  # `planned_rounds`, if given
    seed: int = 0
    average_last: int = 1
    record_every: int = 1
    record: tuple[str, ...] = ()
    regret: bool = False
    stop_when_stable: int | None = None
    deviator: str | None = None
    events: tuple[Event, ...] = ()
    dated_events: tuple[Event, ...] = ()  # those of one pass, if `events` repeats them in each
    period: int = 1  # the rounds that its longest series lasts
    varying: Mapping[Place, Varying] = field(default_factory=dict)  # at any time in a run
    calendar: Calendar | None = None  # of its rounds
    notes: tuple[str, ...] = ()  # on how its files were read
    trader_classes: TraderClasses | None = None  # if Mesa agents play it
    # What is recorded. These are the same in all cases of a scenario, which share their tables.
    greedy_play: bool = False
    series: tuple[str, ...] = ()
    details: tuple[str, ...] = ()
    unit_names: UnitNames = field(default_factory=UnitNames)
    number: int = 0
    labels: Mapping[str, Any] = field(default_factory=dict)

    @property
    def observes(self) -> bool:
        return dict(self.market_parameters)["observation"] != "none"

    @property
    def rows_per_round(self) -> int:
        return getattr(self.market_parameters, "rows_per_round", 1)

    @property
    def has_draws(self) -> bool:
        return any(isinstance(own, Draw) for own in self.varying.values())

    @property
    def kinds(self) -> tuple[type[Component], ...]:
        """The classes of its market and its rules."""
        return self.market_type, *(rule.type for rule in self.rules.values())

    @property
    def classes(self) -> tuple[type, ...]:
        """Those, and the classes of its agents: all the code that may be a user's."""
        agents = self.trader_classes.by_trader.values() if self.trader_classes else ()
        return *self.kinds, *dict.fromkeys(agents)

    @property
    def last_event(self) -> int:
        """The round of the last event that a run can reach and has not met before, or 0."""
        if self.dated_events and self.rounds > self.period:
            return 0
        return max((each.round for each in self.events if each.round <= self.rounds), default=0)

    @property
    def planned_rounds(self) -> int:
        """The length of run that rules' defaults follow."""
        longest = WINDOWS_PLANNED * (self.stop_when_stable or self.rounds)
        return self.planned or min(self.rounds, longest)

    def new_rule(self, choice: RuleChoice, market: Market, context: int = 0) -> Rule:
        if missing := still_to_define(choice.type):
            raise InputError(f"{choice.type.__name__} must define {missing}")
        rule = choice.type(choice.parameters)
        share = market.parameters.revision_probability * market.context_shares[context]
        share /= len(market.traders) if market.parameters.timing == "alternating" else 1
        rule.planned_rounds = max(1.0, share * self.planned_rounds)
        return rule

    def build_market(self) -> Market:
        terms = self.market_parameters, self.units
        if self.varying or self.market_type.live_keys:
            return VaryingMarket(self.market_type, *terms, self.varying)
        return self.market_type(*terms)

    def stretches(self, market: Market) -> Iterator[range]:
        """The rounds from one event to the next. `market` is given the terms of each in turn."""
        events = [event for event in self.events if event.round <= self.rounds]
        starts = [1, *(event.round for event in events), self.rounds + 1]
        for event, (first, after) in zip([None, *events], pairwise(starts), strict=True):
            if event is not None:
                set_terms(market, *event.applied(market.parameters, market.units))
            if first < after:
                yield range(first, after)

    def learners(self, market: Market) -> Bools:
        """Which of the market's traders use a rule that learns."""
        return np.array([self.rules[trader.rule].type.learns for trader in market.traders])

    def players(self, market: Market) -> Bools:
        """The learners; or else the traders that are not truthful; or else the sellers."""
        kinds = [self.rules[trader.rule].type for trader in market.traders]
        choices = (
            [kind.learns for kind in kinds],
            [Need.TRUTHFUL_ACTION not in kind.needs for kind in kinds],
            [trader.side != "buyer" for trader in market.traders],
        )
        return np.array(next(filter(any, choices), choices[-1]))

    def pictures(self, market: Market) -> list[str]:
        headlines = [measure.name for measure in market.measures if measure.headline]
        usual = [*by_name(market.outputs, Picture), *headlines[:5], "probabilities"]
        own = list(market.pictures) or usual
        if "profit-curve" in own and (first := self.learners(market).argmax()):
            own[own.index("profit-curve")] += f" of {market.traders[first].name}"
        if not self.greedy_play or len(market.traders) < 2:
            return own
        # The question is then one of collusion, so its pictures lead.
        return list(
            dict.fromkeys(["deviation", *[n for n in headlines if n == "profit_gain"], *own])
        )

    def document(self) -> dict[str, Any]:
        """The case as a scenario of its own, with defaults filled in and tables written out.

        Its series keep their Numbers.
        """

        def table(name: str, parameters: Parameters) -> dict[str, Any]:
            return {"type": name, **as_document(parameters)}

        document: dict[str, Any] = {
            "rounds": self.rounds,
            "seed": self.seed,
            "average_last": self.average_last,
            "record_every": self.record_every,
            "record": list(self.record),
            "regret": self.regret,
            "currency": self.unit_names.currency,
            "quantity_unit": self.unit_names.quantity,
            "market": table(self.market_type.name, self.market_parameters),
            "rules": {name: table(kind.name, keys) for name, (kind, keys) in self.rules.items()},
        }
        if variant := self.market_type.variant:
            document[variant.section] = document["market"].pop(variant.section)
        optional = {"stop_when_stable": self.stop_when_stable, "deviator": self.deviator}
        optional["planned_rounds"] = self.planned
        document |= {key: value for key, value in optional.items() if value is not None}
        document |= self.calendar.document(self.rows_per_round) if self.calendar else {}
        for unit in self.units:
            keys = as_document(unit.keys, without=("name", "count"))
            document.setdefault(section_of(unit.side), []).append({"name": unit.name, **keys})
        events = self.dated_events[:-1] if self.dated_events else self.events
        changes = documents_of(events, (self.market_parameters, self.units))
        if written := [self._when(own) | keys for own, keys in changes if keys]:
            document["events"] = written
        return document

    def _when(self, event: Event) -> dict[str, Any]:
        if self.calendar and self.dated_events:
            return {"time": self.calendar.time(event.round).isoformat()}
        return {"round": event.round}
