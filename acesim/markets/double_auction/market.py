"""The double auction as a Market."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, ClassVar

import numpy as np

from acesim.core.actions import Actions
from acesim.core.arrays import Bools, Floats, Integers
from acesim.core.errors import Fault
from acesim.core.market import Market, Outcome, Unit
from acesim.core.needs import Need
from acesim.core.parameters import Entry
from acesim.markets.double_auction import parameters as keys
from acesim.markets.double_auction.clearing import BUYER_PROFIT, DETAILS, SELLER_PROFIT
from acesim.markets.double_auction.equilibrium import Equilibrium, market_power
from acesim.markets.double_auction.measures import COMPARED, MEASURES, TALLIES, compare
from acesim.markets.double_auction.offers import OfferTable, default_span
from acesim.markets.double_auction.order_book import OrderBook
from acesim.markets.grids import as_typed
from acesim.markets.profiles import against_random_rivals


class DoubleAuction(Market):
    """Buyers and sellers each offer their whole capacity at one price, as in a power exchange.

    The highest bid meets the lowest ask for the smaller of their remaining quantities, and so on
    while bid ≥ ask. The price is:

        discriminatory   ask + k (bid − ask), for each match
        pay-as-bid       the ask, for each match
        uniform          low + k (high − low) for all, where [low, high] clears the offers
    """

    name = "double-auction"
    Parameters = keys.AuctionParameters  # type: ignore[assignment]
    Buyer = keys.Buyer
    Seller = keys.Seller
    sides: ClassVar[Mapping[str, type[Entry]]] = {"buyer": Buyer, "seller": Seller}
    provides = frozenset({Need.TRUTHFUL_ACTION, Need.MARGINAL_COST, Need.MEAN_PAYOFFS})
    measures = MEASURES
    tallies = TALLIES
    details = DETAILS
    pictures = (
        "supply-demand", "price", "efficiency",
        "probabilities", "buyer_market_power", "seller_market_power",
    )  # fmt: skip
    theory = "Competitive"

    parameters: keys.AuctionParameters

    def __init__(self, parameters: keys.AuctionParameters, units: Sequence[Unit]) -> None:
        # Fixed at the start, so that a change in one trader's cost moves no one else's offers.
        self.default_span = default_span(units)
        self.buyers = sum(unit.side == "buyer" for unit in units)
        super().__init__(parameters, units)

    def prepare(self) -> list[Actions]:
        parameters = self.parameters
        span = self.default_span if parameters.span is None else as_typed(parameters.span)
        self.offers = offers = OfferTable.build(parameters, self.units, span)
        capacities = np.array([unit.keys.capacity for unit in self.units], float)
        self.capacities = capacities * offers.admitted
        self.taking_part: Bools = self.capacities > 0
        self._everyone_takes_part = bool(self.taking_part.all())

        true, buyers = offers.true_prices, self.buyers
        uniform = parameters.pricing == "uniform"
        k = 0.0 if parameters.pricing == "pay-as-bid" else parameters.k or 0.0
        pro_rata = parameters.ties == "pro-rata"
        terms = (self.capacities, true, buyers)
        self.book = OrderBook(offers.prices, *terms, uniform=uniform, k=k, pro_rata=pro_rata)
        self.truthful = Equilibrium.of(offers.truthful_prices, *terms, uniform=uniform, k=k)
        # With no floor or cap, so that the trade which they prevent counts as lost efficiency.
        self.competitive = Equilibrium.of(true, capacities, true, buyers, uniform=True, k=0.5)
        self._benchmark_profits = np.array(
            [(each.buyer_profit, each.seller_profit) for each in (self.competitive, self.truthful)]
        )
        rows = zip(offers.prices, offers.counts, strict=True)
        return [Actions({"price": row[:count]}) for row, count in rows]

    def payoff_bounds(self) -> tuple[Floats, Floats]:
        """They hold under every pricing rule, so cases that differ in pricing share defaults."""
        prices, true, buyers = self.offers.prices, self.offers.true_prices, self.buyers
        buying = np.arange(len(true)) < buyers
        other_side = np.where(
            buying, self.capacities[buyers:].sum(), self.capacities[:buyers].sum()
        )
        most = np.minimum(self.capacities, other_side)
        worst = np.where(buying, true - prices[:, -1], prices[:, 0] - true)
        best = np.where(buying, true - prices[buyers:].min(), prices[:buyers].max() - true)
        return most * np.minimum(worst, 0.0), most * np.maximum(best, 0.0)

    def begin_round(self) -> Bools | None:
        if self._everyone_takes_part:
            return None
        return self.taking_part[:, None].repeat(self.runs, axis=1)

    def clear(self, actions: Integers) -> Outcome:
        details, tallies = self.book.clear(actions, self._tie_breakers(), COMPARED)
        compare(tallies, BUYER_PROFIT, SELLER_PROFIT, self._benchmark_profits)
        if not self._everyone_takes_part:
            details[DETAILS.index("offer"), ~self.taking_part] = np.nan
        return Outcome(details[-1], tallies, details)

    def foregone_payoffs(self, actions: Integers) -> Floats:
        return self.book.foregone(actions, self._tie_breakers())

    def mean_payoffs(self) -> Floats:
        ties = np.random.default_rng(1)
        return against_random_rivals(
            self.action_counts, lambda each: self.book.foregone(each, ties.random(each.shape))
        )

    def price_range(self) -> tuple[float, float]:
        """That of the asks, since a buyer of lost load would stretch that of all offers."""
        asks = self.offers.prices[self.buyers :]
        return asks.min(), asks.max()

    def _tie_breakers(self) -> Floats | None:
        return None if self.book.pro_rata else self.random.uniform("ties")

    def benchmarks(self) -> dict[str, Any]:
        competitive, truthful = self.competitive, self.truthful
        return asdict(competitive) | {
            "structural_buyer_power": market_power(truthful.buyer_profit, competitive.buyer_profit),
            "structural_seller_power": market_power(
                truthful.seller_profit, competitive.seller_profit
            ),
        }

    def check(self, learners: Bools) -> Iterable[Fault]:
        price = self.competitive.price
        if self.parameters.span is not None or price is None:
            return
        own_grid = [u.keys.span is not None or isinstance(u.keys.offers, tuple) for u in self.units]
        by_default = learners & self.taking_part & ~np.array(own_grid)
        spacing = self.offers.spacings()[by_default].max(initial=0.0)
        if spacing > abs(price) / 10 * (1 + 1e-12):
            yield Fault(
                "market.span",
                f"is required here. The default, {float(self.default_span):g}, would space "
                f"learners' offers {spacing:.4g} apart, more than a tenth of the competitive "
                f"price of {price:g}, so the result would be an artefact of the grid. Set span to "
                "the largest markup worth trying, or raise offers",
            )

    def notes(self, learners: Bools) -> list[str]:
        notes = []
        spacings = self.offers.spacings()[learners & self.taking_part]
        if len(spacings):
            ends = dict.fromkeys(f"{spacing:.4g}" for spacing in (spacings.min(), spacings.max()))
            notes.append(f"The spacing of learners' offers is {' to '.join(ends)}.")
        if shut_out := int((~self.offers.admitted).sum()):
            notes.append(f"The floor or cap keeps {shut_out} of the traders out.")
        if self.competitive.price is None:
            notes.append("No trade is worth making, so efficiency does not exist.")
        return notes

    def without(self, unit: Unit) -> Unit:
        return replace(unit, keys=unit.keys.model_copy(update={"capacity": 0.0}))

    def truthful_action(self) -> Integers:
        return self.offers.truthful_actions()

    def marginal_cost(self) -> Floats:
        """A buyer's counterpart is its value."""
        return np.broadcast_to(self.offers.true_prices[:, None], self.offers.prices.shape)
