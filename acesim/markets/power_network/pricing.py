"""Who is paid what in a network: nodal prices, each seller's ask, or one price and redispatch."""

from typing import Any

import numpy as np

from acesim.base.arrays import Floats
from acesim.kernels.kernel import inner_kernel
from acesim.kernels.steps import copy, step
from acesim.markets.exchange.clearings.lots import Island, Lots, Pricing, Sheet, Supply
from acesim.markets.power_network.dispatch import Dispatch
from acesim.markets.power_network.topology import Topology

# What is left of a difference of offers once it serves only to keep their order.
FAINT = 1e-6


class Nodal(Pricing):
    """Every lot trades at its bus's price. The operator keeps the congestion rent."""

    def __init__(self, lots: Lots, topology: Topology) -> None:
        super().__init__(lots)
        self.islands = [
            Island(
                lots.on(number),
                buses,
                shares,
                np.append(0.0, topology.limits_that_count[lines]),
                offsets,
            )
            for number, (buses, lines, shares, offsets) in enumerate(topology.islands)
        ]
        self.flows = sum(len(own.limits) for own in self.islands)
        self.dispatch = Dispatch(lots, self.islands, lots.terms.parameters.k)

    def move_to(self, supply: Supply) -> None:
        self.dispatch.move_to(supply)

    def clear(self, sheet: Sheet, for_profits: bool = False) -> None:
        self.dispatch(sheet)
        self.pay_the_prices(sheet)


class PayAsBid(Nodal):
    """Sellers get their asks. Buyers pay their buses' prices, less all that this leaves over.

    As in the auction, the highest bid gains from the lowest ask. They share the rest by quantity.
    """

    is_uniform = False

    def clear(self, sheet: Sheet, for_profits: bool = False) -> None:
        super().clear(sheet)
        lots = self.lots
        sides = lots.bids.copy(), lots.asks.copy(), lots.buying
        _pay_as_bid(sheet.offered, sheet.cleared, sides, len(set(lots.owners[lots.bids])) > 1)


class Zonal(Nodal):
    """Each island clears as if it had no lines. The operator then changes outputs until they hold.

    In a market it takes the same offers, and settles the changes at their nodal prices. At cost it
    goes by true costs, but changes nothing for economy alone.
    """

    def __init__(self, lots: Lots, topology: Topology) -> None:
        super().__init__(lots, topology)
        plates = [own.as_one_bus() for own in self.islands]
        self._day_ahead = Dispatch(lots, plates, lots.terms.parameters.k)
        self._at_cost = lots.terms.parameters.redispatch == "cost"

    def move_to(self, supply: Supply) -> None:
        super().move_to(supply)
        self._day_ahead.move_to(supply)
        self._true_prices = supply.true_prices

    def clear(self, sheet: Sheet, for_profits: bool = False) -> None:
        lots, (offered, cleared) = self.lots, sheet
        if for_profits and self._at_cost and not lots.of_stores.size:
            self._day_ahead(sheet)
            return self.pay_the_prices(sheet)
        planned, nodal = np.zeros_like(cleared.sold), np.zeros_like(cleared.prices)
        self._day_ahead(Sheet(offered, cleared._replace(sold=planned)))
        true, ranked = offered[:2], offered
        if self._at_cost:
            true = np.zeros_like(planned), np.tile(lots.slopes, (len(planned), 1))
            ranked = offered._replace(prices=np.zeros_like(planned), slopes=true[1])
            copy(self._true_prices[None], true[0])
            plan = planned, cleared.prices, lots.buses, lots.of_stores.ravel()
            _rank_by_cost(offered, true, plan, ranked.prices)
        self.dispatch(Sheet(ranked, cleared._replace(prices=nodal)))
        self.pay_the_prices(sheet)
        _compensate(cleared, planned, lots.buses, self._at_cost, true, nodal)


@inner_kernel
def _sort(lots: Any, prices: Floats, priorities: Floats, sign: float) -> None:
    """By Shell's method, the keenest first. Lots come last in a tie if their numbers do."""
    gap = 1
    while 3 * gap < len(lots):
        gap = 3 * gap + 1
    while gap:
        for place in range(gap, len(lots)):
            own = lots[place]
            key = sign * prices[own], sign * priorities[own], own
            while place >= gap:
                other = lots[place - gap]
                if (sign * prices[other], sign * priorities[other], other) < key:
                    break
                lots[place], place = other, place - gap
            lots[place] = own
        gap //= 3


@step
def _pay_as_bid(offered: Any, cleared: Any, sides: Any, several_buy: bool) -> None:
    prices, slopes, _, _, priorities = offered
    sold, paid = cleared[:2]
    bids, asks, buying = sides
    for run in range(len(sold)):
        if several_buy:
            _sort(bids, prices[run], priorities[run], -1.0)
            _sort(asks, prices[run], priorities[run], 1.0)
        left, volume, place, matched = 0.0, 0.0, 0, 0.0
        for lot in asks:
            quantity = sold[run, lot]
            asked = quantity * (prices[run, lot] + 0.5 * slopes[run, lot] * quantity)
            saved, paid[run, lot], rest = paid[run, lot] - asked, asked, quantity
            while several_buy and rest > 0.0 and place < len(bids):
                bid = bids[place]
                part = max(min(rest, -sold[run, bid] - matched), 0.0)
                paid[run, bid] += saved * (part / quantity)
                rest, matched = rest - part, matched + part
                if rest > 0.0:
                    place, matched = place + 1, 0.0
        for lot in range(sold.shape[1]):
            left -= paid[run, lot]
        for lot in buying:
            volume -= min(sold[run, lot], 0.0)
        for lot in buying[: len(buying) if volume > 0.0 else 0]:
            paid[run, lot] -= left * (min(sold[run, lot], 0.0) / volume)


@step
def _rank_by_cost(offered: Any, true: Any, plan: Any, ranked: Floats) -> None:
    """A lot that could sell more is taken to cost at least the price, and one that could sell less
    at most the price. So the plan stays best while the lines can bear it.
    """
    offers, offered_slopes, lows, highs, _ = offered
    costs, slopes = true
    planned, prices, buses, stores = plan
    for run in range(len(ranked)):
        for lot in stores:  # whose costs are what they say
            costs[run, lot] = offers[run, lot]
        for lot, bus in enumerate(buses):
            quantity, price = planned[run, lot], prices[run, bus]
            rise = slopes[run, lot] * quantity
            cost = own = costs[run, lot] + rise
            held = price + FAINT * (offers[run, lot] + offered_slopes[run, lot] * quantity - price)
            cost = held if quantity < highs[run, lot] and own < held else cost
            cost = held if quantity > lows[run, lot] and own > held else cost
            ranked[run, lot] = cost - rise


@step
def _compensate(
    cleared: Any, planned: Floats, buses: Any, at_cost: bool, true: Any, nodal: Floats
) -> None:
    """Output has been paid the zonal price, which for a change is made up to what is due."""
    (sold, _, compensated, prices, strain, _), (costs, slopes) = cleared, true
    for run in range(len(sold)):
        raised = 0.0
        for lot, bus in enumerate(buses):
            change, due = sold[run, lot] - planned[run, lot], nodal[run, bus]
            if at_cost:
                due = costs[run, lot] + slopes[run, lot] * (planned[run, lot] + 0.5 * change)
            compensated[run, lot] = change * (due - prices[run, bus]) if change else 0.0
            raised += max(change, 0.0)
        strain[run, 0] = raised if strain[run, 1] else 0.0
