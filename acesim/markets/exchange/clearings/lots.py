"""The lots that units offer, the sheet on which a clearing is worked out, and who works it out."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from acesim.base.arrays import Bools, Floats, Integers
from acesim.kernels.steps import step
from acesim.markets.exchange.clearings.storage import Stores
from acesim.markets.exchange.offers import true_price
from acesim.markets.exchange.terms import Terms

# The keys of a seller's cost that a market need not have.
OF_ITS_COST = ("cost_slope", "min_output", "fixed_cost")
Places = tuple[Integers, Integers]
"""The bus of each unit, and the island of each bus. Islands trade apart."""


class Offered(NamedTuple):
    """As [runs, lots]. A lot sells from its `low` to its `high`; to buy is to sell less than 0.

    It asks price + slope × quantity. Of equal offers, those with the lowest priority sell first,
    and those with the highest buy first.
    """

    prices: Floats
    slopes: Floats
    lows: Floats
    highs: Floats
    priorities: Floats


class Cleared(NamedTuple):
    """As [runs, lots] unless noted.

    Attributes:
        paid: to each lot, in the market.
        compensated: what the operator adds to that for redispatch.
        prices: [runs, buses], of one more unit.
        strain: [runs, 2], the quantity that was redispatched, and 1 if a line bound.
        flows: [runs, Pricing.flows].
    """

    sold: Floats
    paid: Floats
    compensated: Floats
    prices: Floats
    strain: Floats
    flows: Floats


class Sheet(NamedTuple):
    offered: Offered
    cleared: Cleared


class Island(NamedTuple):
    """The rules of a part that trades by itself. Row 0 is its balance, and the others are lines.

    Attributes:
        lots: its stretch of the lots, of which the buyers' come last.
        buses: by their numbers in the whole.
        shares: [buses, rows], the flow that one unit causes if it is put in at a bus.
        limits, offsets: of each row's flow, the most either way, and its level if nothing trades.
    """

    lots: range
    buses: Integers
    shares: Floats
    limits: Floats
    offsets: Floats

    def as_one_bus(self) -> "Island":
        return self._replace(
            shares=np.ones((len(self.buses), 1)), limits=np.zeros(1), offsets=np.zeros(1)
        )


class Lots:
    """A lot is all of a trader's like units at one bus. A store has three: see `Stores`.

    Attributes:
        units: for each lot, its first unit; for a store's, 0.
        lot_of: for each buying or selling unit.
        selling, buying: the lots of those sides. `bids` and `asks` have the stores' as well.
        of_stores: [3, stores].
        spare_demand: in a network, no lot bids for more than this and twice the supply. A demand
            with no limit would drown the other quantities in rounding.
        contracts: [quantity or share or price, lots].
    """

    def __init__(self, terms: Terms, stores: Stores, places: Places | None = None) -> None:
        self.terms, self.stores, count = terms, stores, len(terms.units)
        buses, islands = places or (np.zeros(count + len(stores.owners), int), np.zeros(1, int))
        kinds: dict[Any, list[int]] = {}
        is_special = [any(map(vars(u.keys).get, ("contract", *OF_ITS_COST))) for u in terms.units]
        for place, unit in enumerate(terms.units):
            kind = terms.owners[place], buses[place], true_price(unit)
            kinds.setdefault(place if is_special[place] else kind, []).append(place)
        firsts = np.array([own[0] for own in kinds.values()])
        units = np.append(firsts, np.tile(count + np.arange(len(stores.owners)), 3))
        is_store, buys = units >= count, units < terms.buyers
        true = np.append(terms.prices.first, np.zeros(len(stores.owners)))[units]
        # Lots that never have anything, such as buses with no load, go last and are passed over.
        matters = (terms.supplies.lowest != 0) | (terms.supplies.highest != 0) | is_special
        is_used = np.array([matters[own].any() for own in kinds.values()])
        parts = np.where(
            np.append(is_used, is_store[len(kinds) :]), islands[buses[units]], len(islands)
        )
        order = np.lexsort((true, buys, parts))
        self._parts = parts[order]
        places_of = order.argsort().astype(np.uint64)
        self.lot_of = np.empty(count, np.uint64)
        for lot, own in zip(places_of, kinds.values(), strict=False):
            self.lot_of[own] = lot
        units, is_store, self.buys = units[order], is_store[order], buys[order]
        self.owners = np.append(terms.owners, stores.owners)[units].astype(np.uint64)
        self.buses = buses[units].astype(np.uint64)
        self.units = (units * ~is_store).astype(np.uint64)
        self.spare_demand = 1 + 2 * float(stores.powers.sum()) if places else np.inf
        self.islands, self.of_stores = islands, places_of[len(firsts) :].reshape(3, -1)
        is_used = self._parts < len(islands)
        self.buying = np.flatnonzero(is_used & self.buys).astype(np.uint64)
        self.selling = np.flatnonzero(is_used & ~self.buys & ~is_store).astype(np.uint64)
        self.bids = np.append(self.buying, self.of_stores[0]).astype(np.int64)
        self.asks = np.append(self.selling, self.of_stores[1:]).astype(np.int64)
        numbers = np.zeros((len(OF_ITS_COST) + 3, len(units)))
        for lot in self.selling:
            keys = vars(terms.units[self.units[lot]].keys)
            forward = (own := keys["contract"]) and (own.quantity, own.share, own.price)
            numbers[:, lot] = *(keys.get(key, 0.0) for key in OF_ITS_COST), *(forward or (0, 0, 0))
        (self.slopes, self.minimums, self.fixed_costs), self.contracts = numbers[:3], numbers[3:]

    def on(self, island: int) -> range:
        first, end = self._parts.searchsorted([island, island + 1]).tolist()
        return range(first, end)


class Supply:
    """What the lots have in one period, which is the same in all runs. `refresh` follows the units.

    Attributes:
        table: [units, levels], the prices that may be offered.
        lows: of the lots that buy, less their size.
        shares: each buying trader's, of the demand.
        taking_part: by trader.
        free: in a cell, the capacity that costs nothing; only that which follows a series, such as
            wind, if any does. It is taken to be what gives way when some is left unsold.
    """

    def __init__(
        self, lots: Lots, true_prices: Floats, capacities: Floats, table: Floats, bounds: Any
    ) -> None:
        """`bounds` are the floor and the cap of prices."""
        self.lots, self.table, self.bounds = lots, table, bounds
        self._units = true_prices, capacities, lots.lot_of, lots.terms.buyers
        self.true_prices, self.sizes, self.lows, self.demand = np.zeros((4, len(lots.owners)))
        traders = len(lots.terms.traders) + len(lots.stores.actions)
        self.shares, self.taking_part = np.zeros(traders), np.zeros(traders, bool)
        terms, self.free = lots.terms, np.zeros(1)
        may_be_free = (terms.prices.lowest <= 0) & (lots.slopes[lots.lot_of] == 0)
        may_be_free[: terms.buyers] = False
        varying = may_be_free & (terms.supplies.lowest < terms.supplies.highest)
        self._counted = np.flatnonzero(varying if varying.any() else may_be_free)

    def refresh(self) -> None:
        lots = self.lots
        found = self.true_prices, self.sizes, self.lows, self.demand, self.shares, self.taking_part
        static = lots.owners, lots.buys, lots.minimums, lots.spare_demand
        _size(self._units, self.bounds, static, found)
        _add_the_free(self._counted, self._units, self.bounds[1], self.free)


class Pricing(ABC):
    """Turns the offers on a sheet into trades and payments. Its methods only call steps.

    Attributes:
        is_uniform: whether all that trade at a bus get its price.
        flows: how many it writes for each run.
    """

    is_uniform, flows = True, 0

    def __init__(self, lots: Lots) -> None:
        self.lots, none = lots, np.zeros(1)
        whole = Island(range(len(lots.owners)), np.zeros(1, np.int64), np.ones((1, 1)), none, none)
        self.islands = [whole]

    def sheet(self, runs: int) -> Sheet:
        by_lot = np.zeros((8, runs, len(self.lots.owners)))
        others = (np.zeros((runs, own)) for own in (len(self.lots.islands), 2, self.flows))
        return Sheet(Offered(*by_lot[:5]), Cleared(*by_lot[5:], *others))

    def move_to(self, supply: Supply) -> None:  # noqa: B027 (most have nothing to work out)
        """Work out what all runs share, whenever the supply has changed."""

    @abstractmethod
    def clear(self, sheet: Sheet, for_profits: bool = False) -> None:
        """Fill in `sheet.cleared`, or perhaps only as much as traders' profits need."""

    def pay_the_prices(self, sheet: Sheet) -> None:
        lots, cleared = self.lots, sheet.cleared
        in_use = lots.buses[: lots.on(lots.islands.max()).stop]
        _pay(in_use, cleared.prices, cleared.sold, cleared.paid)


class Choices(NamedTuple):
    """What traders' actions stand for; see `Offers`. `steepness` multiplies a unit's slope."""

    share_counts: Integers
    withheld: Floats
    top_markups: Floats
    steepness: Floats
    marks_its_top: Bools

    @classmethod
    def of(cls, terms: Terms) -> "Choices":
        offers = terms.offers
        steepness = 1 + offers.markups * offers.are_relative
        tops = offers.top_markup
        return cls(offers.share_counts, offers.withheld, tops, steepness, tops.any(axis=1))

    @classmethod
    def truthful(cls, traders: int) -> "Choices":
        none, one = np.zeros((traders, 1)), np.ones((traders, 1))
        return cls(np.ones(traders, np.int64), none, none, one, np.zeros(traders, bool))


def write_offers(
    supply: Supply, choices: Choices, actions: Integers, draws: Floats, offered: Offered
) -> None:
    """Steps for the buyers' and sellers' lots, from actions and tie-breakers as [traders, runs]."""
    lots, traders = supply.lots, len(choices.share_counts)
    room = np.empty(traders, np.uint64), np.empty((4, traders))
    is_sloped = bool(lots.slopes.any() or choices.marks_its_top.any())
    static = lots.selling, lots.buying, lots.owners, lots.units, lots.slopes, is_sloped
    now = supply.table, supply.true_prices, supply.sizes, supply.lows, supply.bounds[1]
    _write_offers(actions, draws, choices, static, now, room, offered)


@step
def _size(units: Any, bounds: Any, lots: Any, found: Any) -> None:
    (unit_prices, capacities, lot_of, buyers), (floor, cap) = units, bounds
    owners, buys, minimums, spare = lots
    true_prices, sizes, lows, demand, shares, taking_part = found
    sizes[:], demand[:], shares[:], taking_part[:], total = 0.0, 0.0, 0.0, False, 0.0
    for unit, lot in enumerate(lot_of):
        true_prices[lot] = true = unit_prices[unit]
        demand[lot] += capacities[unit] if unit < buyers else 0.0
        # A load below 0 is no bid, so no floor keeps it out.
        if (true >= floor or capacities[unit] < 0.0) if unit < buyers else true <= cap:
            sizes[lot] += capacities[unit]
    most = spare
    for lot, size in enumerate(sizes):
        most += 2 * max(-size if buys[lot] else size, 0.0)
    for lot, owner in enumerate(owners):
        lows[lot] = -min(sizes[lot], most) if buys[lot] else min(minimums[lot], sizes[lot])
        taking_part[owner] |= (sizes[lot] != 0.0) | (lows[lot] != 0.0)
        shares[owner] += max(demand[lot], 0.0)
        total += max(demand[lot], 0.0)
    for trader in range(len(shares) if total > 0.0 else 0):
        shares[trader] /= total


@step
def _add_the_free(counted: Integers, units: Any, cap: float, free: Floats) -> None:
    free[0] = 0.0
    for unit in counted:
        free[0] += units[1][unit] if units[0][unit] <= min(cap, 0.0) else 0.0


@step
def _write_offers(
    actions: Integers, draws: Floats, choices: Any, lots: Any, now: Any, room: Any, offered: Any
) -> None:
    """With a top markup U, an offer ends at max(its start, the true cost at capacity) / (1 − U)."""
    share_counts, withheld, top_markups, steepness, marks_its_top = choices
    selling, buying, owners, units, true_slopes, is_sloped = lots
    (table, true_prices, sizes, usual_lows, cap), (levels, chosen) = now, room
    (prices, slopes, lows, highs, priorities), kept, ties = offered, chosen[0], chosen[1]
    for run in range(len(prices)):
        for trader, count in enumerate(share_counts):
            action = actions[trader, run]
            levels[trader] = level = action // count if count > 1 else action
            share = np.uint64(action - level * count)
            kept[trader], ties[trader] = 1.0 - withheld[trader, share], draws[trader, run]
            chosen[2, trader] = top_markups[trader, share]
            chosen[3, trader] = steepness[trader, level]
        for lot in selling:
            owner, low = owners[lot], usual_lows[lot]
            prices[run, lot], priorities[run, lot] = table[units[lot], levels[owner]], ties[owner]
            lows[run, lot], highs[run, lot] = low, max(kept[owner] * sizes[lot], low)
        for lot in buying:
            owner, low = owners[lot], usual_lows[lot]
            prices[run, lot] = table[units[lot], levels[owner]]
            lows[run, lot] = low
            highs[run, lot] = max(low, 0.0)
            priorities[run, lot] = 2 - ties[owner]
        for lot in selling[: len(selling) if is_sloped else 0]:
            owner, start, size = owners[lot], prices[run, lot], sizes[lot]
            slope = true_slopes[lot] * chosen[3, owner]
            if marks_its_top[owner] and size > 0.0:
                end = max(true_prices[lot] + true_slopes[lot] * size, start)
                slope = (max(end, end / (1.0 - chosen[2, owner])) - start) / size
            slopes[run, lot] = max(min(slope, (cap - start) / size), 0.0) if size > 0.0 else slope


@step
def _pay(buses: Any, prices: Floats, sold: Floats, paid: Floats) -> None:
    for run in range(len(sold)):
        for lot, bus in enumerate(buses):
            price = prices[run, bus]
            paid[run, lot] = sold[run, lot] * price if price == price else 0.0
