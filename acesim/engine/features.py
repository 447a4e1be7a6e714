"""Which features a case turns on, and in what order they take their turns."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from acesim.base.arrays import Integers
from acesim.base.errors import Fault, InputError
from acesim.cases.case import Case
from acesim.cases.events import Event
from acesim.core import observed, state
from acesim.core.component import Component
from acesim.core.market import Market
from acesim.core.needs import Need
from acesim.core.rule import holds_actions
from acesim.engine.clearing import Clearing, Episodes
from acesim.engine.foregone import Foregone
from acesim.engine.group import Group, Repeating
from acesim.engine.holding import Holding
from acesim.engine.memory import Memory
from acesim.engine.noise import Noise
from acesim.engine.observer import Observer
from acesim.engine.round import Feature
from acesim.engine.stability import Stability
from acesim.kernels.draws import Clock


class Events(Feature):
    """Changes the terms before the round of each."""

    def __init__(self, events: Sequence[Event]) -> None:
        self._events, self._rounds = events, [event.round for event in events]

    def forked(self, earlier: list[Feature], clock: Clock, kept: Integers) -> None:
        """A fork tries something out on the present terms."""

    def before_block(self, batch: Any, last: int) -> int:
        ahead = bisect_right(self._rounds, batch.rounds_played + 1)
        if ahead and self._rounds[ahead - 1] == batch.rounds_played + 1:
            event = self._events[ahead - 1]
            batch.change_terms(*event.applied(batch.market.parameters, batch.market.units))
        return min(last, self._rounds[ahead] - 1) if ahead < len(self._rounds) else last


def features_of(case: Case, market: Market, clock: Clock, also: Iterable[Need]) -> list[Feature]:
    """Started, with `Clearing` first. `also` are needs that a caller has, for all traders."""
    traders, groups = len(market.traders), _groups(case, market, clock)
    needs = set(also).union(*(group.rule.given for group in groups))
    learn_from_foregone = any(group.needs_foregone for group in groups)

    def started(role: str, feature: Any) -> Any:
        state.start(feature, case.seed, role, range(traders), clock)
        return feature

    features = [started("clearing", Clearing(traders)), *[Events(case.events)] * bool(case.events)]
    # A caller or an event may turn noise on, so the feature is always there. It may add no step.
    features.append(started("noise", Noise()))
    if case.regret or Need.FOREGONE_PAYOFFS in needs:
        wanted = np.full(traders, case.regret or Need.FOREGONE_PAYOFFS in also)
        for group in groups:
            wanted[group.rows] |= group.needs_foregone
        features.append(Foregone(wanted, in_every_round=Need.FOREGONE_PAYOFFS in needs))
    memory = None
    if observed.digits_of_a_round(market) and market.parameters.memory:
        features.append(memory := started("memory", Memory(market, Need.FEATURES in needs)))
    if holds_actions(market):
        if len(market.context_shares) > 1:
            problem = (
                "cannot be used where traders learn apart by context, as each holds one action"
            )
            key = "timing" if market.parameters.timing == "alternating" else "revision_probability"
            raise InputError([Fault(f"market.{key}", problem)])
        features.append(started("revision", Holding(market.action_counts, learn_from_foregone)))
    features += [Observer(market, memory, needs), *groups, Repeating()]
    if case.stop_when_stable:
        features.append(started("stability", Stability(groups, case)))
    return [*features, Episodes()]


def _groups(case: Case, market: Market, clock: Clock) -> list[Group]:
    members: dict[str, list[int]] = {}
    for index, trader in enumerate(market.traders):
        members.setdefault(trader.rule, []).append(index)
    groups, faults = [], []
    for name, traders in members.items():
        try:
            groups.append(Group.started(name, case.rules[name], traders, case, market, clock))
        except InputError as error:
            faults += [Fault(f"rules.{name}", str(fault)) for fault in error.faults]
    if faults:
        raise InputError(faults)
    return groups


def owners_of_state(features: Iterable[Feature]) -> list[Component]:
    parts = (own.rules if isinstance(own, Group) else [own] for own in features)
    return [own for part in parts for own in part if isinstance(own, Component)]
