"""The tables of a tournament, from the profits of its seats."""

import numpy as np
import pandas as pd

from acesim.base.estimate import CONFIDENCE, Estimate
from acesim.markets.tournament.market import RoundRobin
from acesim.plots.run import CaseView

RESAMPLES = 200


def ranking(market: RoundRobin, case: CaseView) -> pd.DataFrame:
    table = market.match_table(case.profits())
    scores = zip(market.names, np.nanmean(table, axis=1), strict=True)
    rows = pd.DataFrame([{"entry": name, **Estimate.of(own)._asdict()} for name, own in scores])
    rows.insert(0, "rank", market.ranks(table))
    return rows.sort_values("rank", kind="stable")


def matches(market: RoundRobin, case: CaseView) -> pd.DataFrame:
    names, table = market.names, market.match_table(case.profits())
    return pd.DataFrame(
        {"entry": names[a], "opponent": names[b], **Estimate.of(table[a, b])._asdict()}
        for a, b in np.argwhere(~np.isnan(table[:, :, 0]))
    )


def shares(market: RoundRobin, case: CaseView) -> pd.DataFrame:
    """The interval comes from resampling the runs."""
    table = market.match_table(case.profits())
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


def ranking_shown(case: CaseView) -> pd.DataFrame:
    """With each entry's share in the last generation."""
    rows, path = case.table("ranking"), case.table("shares")
    scores = [Estimate(*own) for own in rows[list(Estimate._fields)].itertuples(index=False)]
    shown = pd.DataFrame({"Rank": rows["rank"], "Entry": rows["entry"], "Score per round": scores})
    if len(path):
        last = path["generation"].max()
        final = path[path["generation"] == last].set_index("entry")["share"]
        shown[f"Share in generation {last:,}"] = [f"{final[own]:.1%}" for own in rows["entry"]]
    return shown.set_index(["Rank", "Entry"])


def matches_shown(case: CaseView) -> pd.DataFrame:
    """A row and a numbered column for each entry, the best first."""
    names = list(case.table("ranking")["entry"])
    scores = case.table("matches").pivot(index="entry", columns="opponent", values="mean")
    decimals = max(0, 3 - len(f"{scores.abs().max(axis=None):.0f}"))
    rows = (scores.loc[own, names] for own in names)
    cells = [[None if x != x else f"{x:z,.{decimals}f}" for x in row] for row in rows]
    labels = pd.Index([f"{place} {name}" for place, name in enumerate(names, 1)], name="Entry")
    return pd.DataFrame(cells, labels, [f"Against {place + 1}" for place in range(len(names))])
