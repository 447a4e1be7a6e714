"""What theory predicts for a scenario, with no simulation."""

import hashlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from acesim.analysis.players import Players
from acesim.cases.case import Case
from acesim.core.market import Market
from acesim.scenario.scenario import Scenario

Searches = dict[bytes, tuple[dict[str, Any], list[str]]]


class Predicted(NamedTuple):
    case: int
    labels: dict[str, Any]
    benchmarks: dict[str, Any]
    notes: list[str]

    @property
    def row(self) -> dict[str, Any]:
        return {"case": self.case, **self.labels, **self.benchmarks}


def benchmarks_by_stretch(scenario: Scenario) -> list[Predicted]:
    """For each case, and in it from each event to the next."""
    searches: Searches = {}
    found = [own for case in scenario.cases for own in _of_case(case, searches)]
    taken = {"case", "from_round"}.union(*(own.benchmarks for own in found))
    labels = {
        case.number: {f"sweep.{k}" if k in taken else k: v for k, v in case.labels.items()}
        for case in scenario.cases
    }
    return [own._replace(labels=labels[own.case] | own.labels) for own in found]


def _of_case(case: Case, searches: Searches) -> Iterator[Predicted]:
    """Cases that differ only in how their players learn are one game, and share its search."""
    market = case.build_market()
    can_search = type(market).search_equilibria is not Market.search_equilibria
    players = Players(case, market) if can_search else None
    # Earlier terms are part of the game, since they settle such things as the bands.
    game = hashlib.sha256(_terms(market))
    for rounds in case.stretches(market):
        # With no learners, which leaves out the notes on how they learn.
        benchmarks, notes = market.benchmarks(), market.notes(np.zeros(len(market.traders), bool))
        notes = [*case.notes, *notes]
        if players:
            strategies = players.strategies_of_others()
            game.update(_terms(market))
            game.update(repr({trader: own.tolist() for trader, own in strategies.items()}).encode())
            if game.digest() not in searches:
                searches[game.digest()] = market.search_equilibria(strategies)
            further, remarks = searches[game.digest()]
            benchmarks, notes = benchmarks | further, [*notes, *players.notes, *remarks]
        labels = {"from_round": rounds.start} if case.events else {}
        yield Predicted(case.number, labels, benchmarks, notes)


def _terms(market: Market) -> bytes:
    units = [(unit.name, unit.side, dict(unit.keys) | {"rule": None}) for unit in market.units]
    return repr((type(market), market.parameters, units)).encode()
