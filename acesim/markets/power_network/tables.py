"""The tables of buses and lines: means over the measured rounds, and across runs."""

import numpy as np
import pandas as pd

from acesim.base.estimate import Estimate
from acesim.markets.power_network.market import PowerNetwork
from acesim.plots.run import CaseView
from acesim.plots.scales import is_flat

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
    rows["in_service"] = topology.in_service
    full = _estimates(by_run, "congested_share", len(rows))["mean"]
    return rows.assign(congested_share=full).join(_with_interval(by_run, "flow", len(rows)))


def _as_estimates(rows: pd.DataFrame, column: str) -> list[Estimate]:
    return [Estimate(*own) for own in rows[[column, *Estimate._fields[1:]]].itertuples(index=False)]


def buses_shown(case: CaseView) -> pd.DataFrame:
    """From the dearest down; of many, the two ends. If all share their price, they share a row."""
    rows, half = case.table("buses"), MOST_SHOWN // 2
    if len(rows) == 1:  # whose price the summary has
        return pd.DataFrame()
    if is_flat(rows["price"].min(skipna=False), rows["price"].max()):
        rows = rows[:1].assign(bus=f"All {len(rows):,}")
    rows = rows.sort_values("price", ascending=False, kind="stable", na_position="first")
    cells: list[tuple[str, object]] = [*zip(rows["bus"], _as_estimates(rows, "price"), strict=True)]
    if len(rows) > MOST_SHOWN:
        known = rows["price"].count()
        cells = cells[-known:] if known else []
        if (between := len(cells) - MOST_SHOWN) > 0:
            cells[half:-half] = [(f"{between:,} in between", "…")]
        cells += [(f"{len(rows) - known:,} with no price", np.nan)] * int(known < len(rows))
    return pd.DataFrame(cells, columns=["Bus", "Mean price"]).set_index("Bus")


def _share_in_words(share: float) -> str:
    if 0 < share < 0.0005:
        return "under 0.1%"
    return f"{share:.1%}" if share else "never"


def lines_shown(case: CaseView) -> pd.DataFrame:
    rows = case.table("lines")
    rows = rows.assign(out=~rows["in_service"], load=rows["flow"].abs() / rows["limit"])
    rows = rows.sort_values(["out", "congested_share", "load"], ascending=False, kind="stable")
    rows = rows[:MOST_SHOWN]
    shown = {
        "Line": [
            name + ", out of service" * out
            for name, out in zip(rows["line"], rows["out"], strict=True)
        ],
        "From": list(rows["from"]),
        "To": list(rows["to"]),
        "Limit": ["none" if np.isnan(own) else own for own in rows["limit"]],
        "Mean flow": _as_estimates(rows, "flow"),
        "Clearings full": [_share_in_words(own) for own in rows["congested_share"]],
    }
    return pd.DataFrame(shown).set_index(["Line", "From", "To"])
