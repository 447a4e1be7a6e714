"""The tables of a tournament, from the profits of its seats."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from acesim.core.errors import InputError
from acesim.core.estimate import CONFIDENCE, Estimate
from acesim.experiment.frames import with_labels
from acesim.markets.tournament import RoundRobin

if TYPE_CHECKING:
    from acesim.experiment.results import Results

RESAMPLES = 200


def _ranking(market: RoundRobin, table: np.ndarray) -> pd.DataFrame:
    scores = zip(market.names, np.nanmean(table, axis=1), strict=True)
    rows = pd.DataFrame([{"entry": name, **Estimate.of(own)._asdict()} for name, own in scores])
    rows.insert(0, "rank", market.ranks(table))
    return rows.sort_values("rank", kind="stable")


def _matches(market: RoundRobin, table: np.ndarray) -> pd.DataFrame:
    names = market.names
    return pd.DataFrame(
        {"entry": names[a], "opponent": names[b], **Estimate.of(table[a, b])._asdict()}
        for a, b in np.argwhere(~np.isnan(table[:, :, 0]))
    )


def _shares(market: RoundRobin, table: np.ndarray) -> pd.DataFrame:
    """The interval comes from resampling the runs."""
    runs, path = table.shape[2], market.shares(table.mean(axis=2))
    ends = np.full((2, *path.shape), np.nan)
    if runs > 1 and path.size:
        weights = np.random.default_rng(0).multinomial(runs, np.full(runs, 1 / runs), RESAMPLES)
        paths = market.shares(np.moveaxis(table @ (weights.T / runs), 2, 0))
        ends = np.quantile(paths, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], axis=1)
    generation, entry = np.indices(path.shape).reshape(2, -1)
    columns = {"generation": generation, "entry": np.array(market.names)[entry]}
    columns |= {"share": path.ravel(), "ci_low": ends[0].ravel(), "ci_high": ends[1].ravel()}
    return pd.DataFrame(columns)


TABLES: dict[str, Callable[[RoundRobin, np.ndarray], pd.DataFrame]] = {
    "ranking": _ranking,
    "matches": _matches,
    "shares": _shares,
}


def standings(results: "Results", name: str) -> pd.DataFrame:
    if not results.is_a_tournament:
        raise InputError(f"only a scenario with [tournament] has the table {name}")
    parts = []
    for case in (each["case"] for each in results.manifest["cases"] if each["runs"]):
        market = results.market(case)
        assert isinstance(market, RoundRobin)
        parts.append(TABLES[name](market, market.match_table(results.profits(case))))
        parts[-1].insert(0, "case", case)
    return with_labels(pd.concat(parts, ignore_index=True), results.cases)
