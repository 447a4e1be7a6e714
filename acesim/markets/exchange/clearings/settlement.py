"""Adds a clearing's trades to each trader's account, and to the market's tallies."""

from typing import Any

import numpy as np

from acesim.base.arrays import Floats, Integers, aligned
from acesim.kernels.kernel import inner_kernel
from acesim.kernels.steps import step
from acesim.markets.exchange import measures
from acesim.markets.exchange.clearings.lots import Pricing, Sheet, Supply

# A market has those that it measures, and all before them.
FURTHER_TALLIES = (
    *("storage_profit", "congestion_rent", "redispatch_cost", "net_consumer_cost", "curtailed"),
    *("free_supply", "redispatched", "congested", "mean_bus_price"),
)
TALLIES = (*measures.TALLIES, *FURTHER_TALLIES)
_SUMMED = (
    *("volume", "turnover", "buyer_profit", "seller_profit", "total_profit", "production_cost"),
    *("consumer_cost", *FURTHER_TALLIES),
)
ROUNDING, HALVINGS = 1e-10, 60


class Accounts:
    """Sums over the clearings of a round.

    Attributes:
        by_trader: [quantity or profit or what storage bought, traders, runs].
        tallies: [TALLIES, runs], of which the comparisons are left to the caller.
    """

    def __init__(self, supply: Supply, pricing: Pricing, runs: int, weight: float) -> None:
        """A clearing's quantities and money count `weight` times."""
        self._supply, self._pricing, self._weight = supply, pricing, float(weight)
        self.by_trader = aligned((3, len(supply.shares), runs))
        self.tallies = aligned((len(TALLIES), runs))

    def empty(self) -> None:
        _empty(self.by_trader.reshape(-1), self.tallies.reshape(-1))

    def add(self, sheet: Sheet, part_of_the_round: float) -> None:
        supply, lots = self._supply, self._supply.lots
        forward = np.flatnonzero(lots.contracts[:2].any(axis=0)).astype(np.uint64)
        sides = lots.selling, lots.buying, lots.of_stores, forward, lots.owners, lots.buses
        costs = supply.true_prices, lots.slopes, lots.fixed_costs, supply.sizes, lots.contracts
        rules = self._pricing.is_uniform, self._weight, part_of_the_round
        rows = np.array([TALLIES.index(name) for name in _SUMMED], np.uint64)
        room, found = np.empty((3, len(supply.shares))), (self.by_trader, self.tallies, rows)
        _settle(sheet.cleared, sides, costs, (supply.shares, supply.free), rules, room, found)

    def add_the_excess(self, sheet: Sheet, competitive: Any, clearing: Integers) -> None:
        """After `add`. `competitive` has a period's benchmarks, the places of its volume and its
        cost among them, and how many times too large those are.
        """
        supply, lots = self._supply, self._supply.lots
        sellers = lots.selling, supply.true_prices, lots.slopes, supply.lows, supply.sizes
        cost, excess = (self.tallies[TALLIES.index(f"{n}_cost")] for n in ("production", "excess"))
        found = cost, excess, self._weight, np.zeros(len(cost))
        _add_the_excess(sheet.cleared.sold, lots.buying, sellers, competitive, clearing, found)


@step
def _empty(one: Floats, other: Floats) -> None:
    one[:], other[:] = 0.0, 0.0


@step
def _settle(
    cleared: Any, sides: Any, costs: Any, supply: Any, rules: Any, room: Floats, found: Any
) -> None:
    """What is paid outside the market, as under contracts, falls on buyers by their demand."""
    sold, paid, compensated, prices, strain, _ = cleared
    selling, buying, of_stores, forward, owners, buses = sides
    true_prices, slopes, fixed_costs, sizes, contracts = costs
    (is_uniform, weight, part), (by_trader, tallies, rows) = rules, found
    quantities, profits, charged = room[0], room[1], room[2]
    shares, free = supply[0], supply[1][0]
    for run in range(len(sold)):
        room[:] = 0.0
        volume = turnover = buyers = sellers = stores = made = left = extra = levy = 0.0
        curtailed = 0.0
        for lot in buying:
            quantity, money, more = sold[run, lot], paid[run, lot], compensated[run, lot]
            profit = money - quantity * true_prices[lot] + more
            quantities[owners[lot]] -= quantity
            profits[owners[lot]] += profit
            volume, turnover = volume - quantity, turnover - money
            buyers, extra = buyers + profit, extra + more
        for lot in selling:
            quantity, money, more = sold[run, lot], paid[run, lot], compensated[run, lot]
            cost = quantity * (true_prices[lot] + 0.5 * slopes[lot] * quantity) + fixed_costs[lot]
            profit = money - cost + more
            quantities[owners[lot]] += quantity
            profits[owners[lot]] += profit
            sellers, made, left, extra = sellers + profit, made + cost, left - money, extra + more
            is_free = (true_prices[lot] <= 0.0) & (slopes[lot] == 0.0)
            curtailed += sizes[lot] - quantity if is_free else 0.0
        for kind in range(3):
            for lot in of_stores[kind]:
                quantity, money, more = sold[run, lot], paid[run, lot], compensated[run, lot]
                left, extra = left - money, extra + more
                if kind == 2 and quantity > 0.0 and not is_uniform:  # it named no price
                    levy += quantity * prices[run, buses[lot]] - money
                    money = quantity * prices[run, buses[lot]]
                quantities[owners[lot]] += max(quantity, 0.0)
                charged[owners[lot]] -= min(quantity, 0.0)
                profits[owners[lot]] += money + more
                stores += money + more
        for lot in forward:
            spot = prices[run, buses[lot]] if is_uniform else turnover / volume
            quantity = contracts[0, lot] + contracts[1, lot] * sizes[lot]
            owed = quantity * (contracts[2, lot] - spot) if volume > 0.0 and spot == spot else 0.0
            profits[owners[lot]] += owed
            sellers, levy = sellers + owed, levy + owed
        for trader, share in enumerate(shares):
            profits[trader] -= levy * share
            for row in range(3):
                by_trader[row, trader, run] += weight * room[row, trader]
        noise, price, known = ROUNDING * max(abs(turnover), abs(left)), 0.0, 0
        rent = turnover + left if abs(turnover + left) > noise else 0.0
        extra, buyers, cost = extra if abs(extra) > noise else 0.0, buyers - levy, turnover + levy
        for own in prices[run]:
            price, known = price + (own if own == own else 0.0), known + (own == own)
        total = buyers + sellers + stores + rent - extra
        curtailed = min(curtailed, free) if curtailed > ROUNDING * free else 0.0
        first = (volume, turnover, buyers, sellers, total, made, cost, stores, rent, extra)
        sums = first + (cost - rent + extra, curtailed, free, strain[run, 0])  # noqa: RUF005
        for place in range(len(sums)):
            tallies[rows[place], run] += weight * sums[place]
        tallies[rows[-2], run] += part * strain[run, 1]
        tallies[rows[-1], run] += part * (price / known if known else np.nan)


@inner_kernel
def _least_cost(sellers: Any, volume: float) -> float:
    """With no lines: the most that price × volume − sellers' profit can be, found by halving."""
    (selling, costs, slopes, lows, sizes), low, high, least = sellers, np.inf, -np.inf, 0.0
    for lot in selling:
        low = min(low, costs[lot] + slopes[lot] * lows[lot])
        high = max(high, costs[lot] + slopes[lot] * sizes[lot])
    for _ in range(HALVINGS):
        price, supplied = 0.5 * (low + high), 0.0
        least = price * volume
        for lot in selling:
            margin, slope = price - costs[lot], slopes[lot]
            wanted = margin / slope if slope else (np.inf if margin > 0.0 else -np.inf)
            quantity = min(max(wanted, lows[lot]), sizes[lot])
            supplied = supplied + quantity
            least = least - quantity * (margin - 0.5 * slope * quantity)
        low, high = (price, high) if supplied < volume else (low, price)
    return least


@step
def _add_the_excess(
    sold: Floats, buying: Any, sellers: Any, competitive: Any, clearing: int, found: Any
) -> None:
    """The least cost of a run's volume is the competitive cost, and that of any difference."""
    (benchmarks, volume_at, cost_at, length), (costs, excess, weight, sums) = competitive, found
    usual, of_the_usual = benchmarks[volume_at] / length, np.nan
    for run in range(len(sold)):
        volume, least = 0.0, benchmarks[cost_at] / length
        for lot in buying:
            volume -= sold[run, lot]
        if abs(volume - usual) > ROUNDING * usual:
            if of_the_usual != of_the_usual:
                of_the_usual = _least_cost(sellers, usual)
            least += _least_cost(sellers, volume) - of_the_usual
        sums[run] = (sums[run] if clearing else 0.0) + weight * least
        excess[run] = costs[run] - sums[run]
