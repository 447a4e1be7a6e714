"""The tables of buses and lines: means over the measured rounds, and across runs."""

import numpy as np
import pandas as pd

from acesim.base.estimate import Estimate
from acesim.markets.power_network.market import PowerNetwork
from acesim.plots.run import CaseView

MOST_SHOWN = 20


def _estimates(by_run: pd.DataFrame, column: str, count: int) -> pd.DataFrame:
    values = by_run[column].to_numpy(float).reshape(-1 if count else 0, count).T
    return pd.DataFrame([Estimate.of(own) for own in values], columns=Estimate._fields)


def _with_interval(by_run: pd.DataFrame, column: str, count: int) -> pd.DataFrame:
    return _estimates(by_run, column, count).rename(columns={"mean": column})


def buses(market: PowerNetwork, case: CaseView) -> pd.DataFrame:
    rows = _with_interval(case.table("buses_by_run"), "price", len(market.topology.buses))
    rows.insert(0, "bus", market.topology.buses)
    return rows


def lines(market: PowerNetwork, case: CaseView) -> pd.DataFrame:
    topology, by_run = market.topology, case.table("lines_by_run")
    starts, ends = np.array(topology.buses, object)[topology.ends]
    limits = np.where(np.isinf(topology.limits), np.nan, topology.limits)
    rows = pd.DataFrame({"line": topology.lines, "from": starts, "to": ends, "limit": limits})
    full = _estimates(by_run, "congested_share", len(rows))["mean"]
    return rows.assign(congested_share=full).join(_with_interval(by_run, "flow", len(rows)))


def _as_estimates(rows: pd.DataFrame, column: str) -> list[Estimate]:
    return [Estimate(*own) for own in rows[[column, *Estimate._fields[1:]]].itertuples(index=False)]


def buses_shown(case: CaseView) -> pd.DataFrame:
    """Of many, the dearest and the cheapest."""
    rows, title = case.table("buses"), "Bus"
    if len(rows) > MOST_SHOWN:
        rows = rows.dropna(subset="price").sort_values("price", ascending=False, kind="stable")
        rows = pd.concat([rows[: MOST_SHOWN // 2], rows[MOST_SHOWN // 2 :][-MOST_SHOWN // 2 :]])
        title = "The dearest and the cheapest buses"
    return pd.DataFrame({"Price": _as_estimates(rows, "price")}, pd.Index(rows["bus"], name=title))


def lines_shown(case: CaseView) -> pd.DataFrame:
    rows = case.table("lines")
    rows = rows.assign(load=rows["flow"].abs() / rows["limit"])
    rows = rows.sort_values(["congested_share", "load"], ascending=False, kind="stable")[
        :MOST_SHOWN
    ]
    shown = {"From": rows["from"], "To": rows["to"], "Limit": rows["limit"]}
    shown |= {"Mean flow": _as_estimates(rows, "flow")}
    shown |= {"Full": [f"{own:.1%}" for own in rows["congested_share"]]}
    return pd.DataFrame(
        {name: list(own) for name, own in shown.items()}, pd.Index(rows["line"], name="Line")
    )
