"""The network's own pictures and tables."""

from typing import Any

from acesim.base.arrays import Floats
from acesim.core.outputs import Picture, Record, Table
from acesim.markets.exchange.outputs import OUTPUTS as SHARED


def _by_bus(market: Any, prices: Floats) -> dict[str, Any]:
    return {"bus": market.topology.buses, "price": prices}


def _by_line(market: Any, flows: Floats) -> dict[str, Any]:
    return {"line": market.topology.lines, "flow": flows[0], "congested_share": flows[1]}


OUTPUTS = (
    Picture(
        "network",
        "The network",
        "Each bus's mean price, and the lines that were full.",
        f"{__package__}.picture:plot_network",
    ),
    *SHARED,
    Record("buses_by_run", "bus_prices", _by_bus, mean=True),
    Record("lines_by_run", "line_flows", _by_line, mean=True),
    Table(
        "buses",
        f"{__package__}.tables:buses",
        title="Buses",
        note="A price is the plain mean over the measured clearings. Under pay-as-bid it is that "
        "of one more unit at the bus, and not what is paid. buses.csv has every bus.",
        shown=f"{__package__}.tables:buses_shown",
    ),
    Table(
        "lines",
        f"{__package__}.tables:lines",
        title="Lines",
        note="The lines that are out of service at the end come first, and then those most often "
        "full or most loaded. A flow below 0 runs from To to From. Under zonal pricing, flows are "
        "those after redispatch. lines.csv has every line.",
        shown=f"{__package__}.tables:lines_shown",
    ),
)
