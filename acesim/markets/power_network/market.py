"""The power network as a Market."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.errors import Fault, InputError
from acesim.base.parameters import Entry
from acesim.core.actions import Actions
from acesim.core.market import Outcome
from acesim.core.measures import FLOW, INCOME, PRICE, Measure
from acesim.kernels.steps import compiled, step
from acesim.markets.exchange.clearings.lots import Lots, Sheet
from acesim.markets.exchange.clearings.settlement import TALLIES
from acesim.markets.exchange.market import Exchange
from acesim.markets.exchange.measures import POWER_FIRST
from acesim.markets.power_network import parameters as keys
from acesim.markets.power_network.outputs import OUTPUTS
from acesim.markets.power_network.pivotal import pivotal_behind_lines
from acesim.markets.power_network.pricing import Nodal, PayAsBid, Zonal
from acesim.markets.power_network.topology import Topology

PRICINGS = {"nodal": Nodal, "pay-as-bid": PayAsBid, "zonal": Zonal}
PICTURES = ("price", "probabilities", "lerner_index", "excess_cost")
FULL = 1 - 1e-7  # of a line's limit

_aside = partial(Measure, headline=False)
_SHARED = {own.name: own for own in POWER_FIRST}
# A report compares only the first few that differ between its cases.
_LEADING = (
    _SHARED["price"],
    Measure(
        "net_consumer_cost",
        "What buyers pay, less the congestion rent and plus the cost of redispatch",
        unit=INCOME,
    ),
    _SHARED["production_cost"],
    Measure(
        "congestion_rent", "What buyers pay less what sellers get, at nodal prices", unit=INCOME
    ),
    Measure("redispatch_cost", "What the operator pays on balance to change outputs", unit=INCOME),
    _SHARED["lerner_index"],
    _SHARED["unserved"],
)
MEASURES = (
    *_LEADING,
    *(replace(own, headline=False) for own in POWER_FIRST if own not in _LEADING),
    _aside(
        "redispatched", "The output that the operator moves", unit=FLOW, title="Redispatched output"
    ),
    _aside("curtailed", "Capacity that costs nothing, such as wind, and is not sold", unit=FLOW),
    _aside(
        "curtailed_share",
        "Of such capacity, or of that which varies",
        tally="curtailed",
        per="free_supply",
    ),
    _aside("congested_share", "Of clearings, those in which a line binds", tally="congested"),
    _aside("mean_bus_price", "A plain mean over buses and clearings", unit=PRICE),
)


class PowerNetwork(Exchange):
    """Offers are accepted so as to give the most surplus that the lines allow.

    This is lossless DC optimal power flow. A line carries the difference of its ends' angles over
    its reactance, up to its limit. A seller's marginal cost is cost + cost_slope × quantity. Under:

        nodal        each trades at its bus's price: the cost of one more unit of load there
        pay-as-bid   each seller gets its own ask
        zonal        all trade at the price that would hold with no lines, and the operator then
                     pays for the changes of output that the lines need

    Owners, markups, series, contracts and storage are those of the double auction.
    """

    name = "power-network"
    citation = (
        "Zimmerman, R. D., Murillo-Sánchez, C. E. and Thomas, R. J. (2011). MATPOWER: Steady-state "
        "operations, planning, and analysis tools for power systems research and education. IEEE "
        "Transactions on Power Systems 26(1), 12–19."
    )
    Parameters = keys.NetworkParameters
    Buyer, Seller, Storage = keys.Buyer, keys.Seller, keys.Storage
    sides: ClassVar[Mapping[str, type[Entry]]] = {
        "buyer": Buyer,
        "seller": Seller,
        "storage": Storage,
    }
    measures = MEASURES
    tallies = TALLIES
    outputs = OUTPUTS

    parameters: keys.NetworkParameters
    bus_prices: Floats
    line_flows: Floats  # [the flow or whether it is at the limit, lines, runs]

    def prepare(self) -> list[Actions]:
        before, new = vars(self).get("topology"), Topology(self.parameters, self.units)
        if before and (before.buses, before.lines) != (new.buses, new.lines):
            problem = "must stay the same buses and lines during a run; set a line's in_service"
            raise InputError([Fault("market.lines", problem)])
        self.topology = new
        return super().prepare()

    def _lay_out(self) -> None:
        topology, kind = self.topology, PRICINGS[self.parameters.pricing]
        lots = Lots(self.terms, self.stores, (topology.bus_of, topology.island_of))
        actual = None if kind is Nodal else kind(lots, topology)
        self._clear_by(kind(lots, topology), Nodal(lots, topology), actual)

    def _choose_what_is_shown(self) -> None:
        self.pictures = PICTURES
        if len(self.topology.buses) > 1:
            strain = "redispatched" if self.parameters.pricing == "zonal" else "congestion_rent"
            self.pictures = ("network", *PICTURES[:2], strain, *PICTURES[2:])

    @property
    def _pays_as_bid(self) -> bool:
        return self.parameters.pricing == "pay-as-bid"

    def setup(self) -> None:
        """Means over the last round's clearings, which are only for the record."""
        self.state("bus_prices", len(self.topology.buses))
        self.state("line_flows", (2, len(self.topology.limits)))

    @compiled
    def clear(self, actions: Integers) -> Outcome:
        book, draws = self.book_in(self.round), self._tie_breakers(actions)
        details, tallies = book.clear(actions, draws, self._note_prices_and_flows)
        return Outcome(self._held(details[self.details.index("profit")]), tallies, details)

    @compiled
    def foregone_payoffs(self, actions: Integers, wanted: Bools | bool = True) -> Floats:
        return self._held(super().foregone_payoffs(actions, wanted))

    def _held(self, profits: Floats) -> Floats:
        """Rules trust the bounds, but a loop of lines can drive a price past all offers."""
        held, rows = np.empty_like(profits), (len(profits), -1)
        _hold(profits.reshape(rows), *self.payoff_bounds(), held.reshape(rows))
        return held

    def _note_prices_and_flows(self, sheet: Sheet, clearing: Integers) -> None:
        islands, row = self.topology.islands, 0
        lines, rows = np.concatenate([own.lines for own in islands]), list[int]()
        for island in islands:
            rows += range(row + 1, row := row + len(island.offsets))
        places = lines, np.array(rows, np.int64), FULL * self.topology.limits
        kept = self.bus_prices, self.line_flows
        _note(
            sheet.cleared.prices, sheet.cleared.flows, places, clearing, self.terms.clearings, kept
        )

    def _means(self, rounds: range | None = None) -> dict[str, Any]:
        means = super()._means(rounds)
        free, means["congested_share"] = means.pop("free_supply"), means.pop("congested")
        means["curtailed_share"] = means["curtailed"] / free if free else None
        for name in (
            "redispatch_cost",
            "redispatched",
            *["storage_profit"] * (not self.stores.actions),
        ):
            del means[name]
        return means

    def benchmarks(self) -> dict[str, Any]:
        """Those of nodal pricing, whatever the market's."""
        pivotal = pivotal_behind_lines(self.competition)
        return super().benchmarks() | ({"pivotal_behind_lines": pivotal} if pivotal else {})

    def check(self, learners: Bools) -> Iterable[Fault]:
        lots, terms = self.competition.ideal.lots, self.terms
        is_forced = lots.minimums.max() > 0 or terms.supplies.lowest.min() < 0
        if is_forced or any(own.shift for own in self.parameters.lines):
            try:
                for block in terms.blocks():
                    rows = terms.prices.rows(block), terms.supplies.over(block)
                    self.competition.prices_without_storage(rows)
            except InputError as error:
                return error.faults
        return super().check(learners)

    def notes(self, learners: Bools) -> list[str]:
        count = len(self.topology.islands)
        apart = [f"The network falls into {count:,} islands, which clear apart."] * (count > 1)
        return [*super().notes(learners), *apart]


@step
def _hold(profits: Floats, lowest: Floats, highest: Floats, held: Floats) -> None:
    for trader in range(len(profits)):
        for place in range(profits.shape[1]):
            held[trader, place] = min(max(profits[trader, place], lowest[trader]), highest[trader])


@step
def _note(prices: Floats, flows: Floats, places: Any, clearing: int, count: int, kept: Any) -> None:
    (lines, rows, limits), (by_bus, by_line), part = places, kept, 1 / count
    if not clearing:
        by_bus[:], by_line[:] = 0.0, 0.0
    for bus in range(len(by_bus)):
        for run in range(len(prices)):
            by_bus[bus, run] += part * prices[run, bus]
    for place, line in enumerate(lines):
        row, mean, full, limit = (
            np.uint64(rows[place]),
            by_line[0, line],
            by_line[1, line],
            limits[line],
        )
        for run in range(len(flows)):
            mean[run] += part * flows[run, row]
            full[run] += part if abs(flows[run, row]) >= limit else 0.0
