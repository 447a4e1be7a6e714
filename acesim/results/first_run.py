"""Run 0 of a stored case, as the pictures take it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from acesim.analysis.frames import calendar_of
from acesim.analysis.result_tables import ResultTables
from acesim.base.arrays import Floats
from acesim.cases.varying.market import VaryingMarket
from acesim.core import state
from acesim.core.market import Market
from acesim.engine.greedy_play import ROUNDS_AFTER, choices
from acesim.kernels.draws import Clock
from acesim.plots.run import Rounds, RunView
from acesim.plots.series import MOST_POINTS
from acesim.scenario.catalog import RULES

MOST_ROUNDS_DRAWN = 2000


def first_run(results: ResultTables, case: int) -> RunView:
    if results.drawn_run is None or results.drawn_run[0] != case:
        results.drawn_run = (case, _read(results, case))
    return results.drawn_run[1]


def _read(results: ResultTables, case: int) -> RunView:
    entry = results.manifest["cases"][case]
    market, traders = results.market(case), len(entry["traders"]["trader"])
    tables = ("trader_series", "series", "learned")
    played, series, learned = (results.of_case(name, case, 1) for name in tables)
    contexts = np.zeros(traders, np.int64)
    if len(market.context_shares) > 1 or isinstance(market, VaryingMarket):
        # Begin the last round again, to learn its draws and contexts.
        clock = Clock(np.zeros(1, np.int64), int(played["round"].max()))
        state.start(market, entry["scenario"]["seed"], "market", range(traders), clock)
        market.begin_round()
        count = len(learned) // traders
        contexts[:] = np.minimum(market.context()[:, 0], count - 1)
        learned = learned.iloc[np.arange(traders) * count + contexts]

    def grid(column: str) -> Any:
        return played[column].to_numpy().reshape(-1, traders)

    def action_values(trader: int) -> Floats | None:
        own = learned["action_values"].iloc[trader]
        return np.reshape(own, (-1, market.action_counts[trader])) if np.ndim(own) else None

    recorded = Rounds(grid("round")[:, 0], grid("action"), {d: grid(d) for d in market.details})
    return RunView(
        market,
        results.view(case),
        results.unit_names(case),
        calendar_of(entry),
        learners=entry["learners"],
        path=recorded,
        whole=_in_stretches(recorded),
        rounds=series["round"].to_numpy(),
        measures={name: series[name].to_numpy() for name in results.measures},
        probabilities=[own if np.ndim(own) else None for own in learned["probabilities"]],
        action_values=action_values,
        deviation=lambda: _deviation(results.of_case("greedy_play", case), market),
        contexts=contexts.tolist(),
        stand_ins=stand_ins(
            {name: own["type"] for name, own in entry["scenario"]["rules"].items()}
        ),
        is_stored=True,
    )


def stand_ins(types: Mapping[str, str]) -> dict[str, str]:
    """Of rule tables with these types, those that bear the name of another rule."""
    return {name: kind for name, kind in types.items() if name in RULES and name != kind}


def _in_stretches(rounds: Rounds) -> Rounds:
    """Means over stretches of a long run, whose single rounds would only blot a plot."""
    count = len(rounds.numbers)
    if count <= MOST_ROUNDS_DRAWN:
        return rounds
    starts = np.arange(0, count, -(-count // MOST_POINTS))
    lengths = np.diff(starts, append=count)
    means = {
        n: np.add.reduceat(own, starts) / lengths[:, None] for n, own in rounds.details.items()
    }
    last = starts + lengths - 1
    return Rounds(rounds.numbers[last], rounds.actions[last], means, averaged=True)


def _deviation(played: pd.DataFrame, market: Market) -> tuple[int, Floats] | None:
    played, traders = played[played["after_deviation"]], len(market.traders)
    if played.empty:
        return None
    actions = played["action"].to_numpy().reshape(-1, ROUNDS_AFTER + 1, traders)
    return played["forced"].argmax() % traders, choices(market, actions.transpose(1, 2, 0))
