"""The NPT market as one would write it in Mesa alone: the yardstick for acesim's speed.

It shares no code with acesim, so the tests also use it as an independent implementation.
"""

from collections.abc import Sequence

import mesa
import numpy as np

VALUES = (37, 17, 12)
COSTS = (35, 16, 11)
SPAN = 40


class PlainTrader(mesa.Agent):
    """A Roth-Erev learner that offers its whole capacity at one price."""

    def __init__(self, model: "PlainMarket", limit: float, capacity: float, buying: bool) -> None:
        super().__init__(model)
        self.limit, self.capacity, self.buying = limit, capacity, buying
        low, high = (max(limit - SPAN, 0), limit) if buying else (limit, limit + SPAN)
        self.prices = np.linspace(low, high, model.offers).tolist()
        self.propensities = np.full(model.offers, model.initial_propensity, float)

    def choose(self) -> None:
        cumulative = self.propensities.cumsum()
        self.action = cumulative.searchsorted(self.random.random() * cumulative[-1])
        self.offer = self.prices[self.action]
        self.left = self.capacity
        self.profit = 0.0

    def learn(self) -> None:
        model, propensities = self.model, self.propensities
        kept, spread = 1 - model.recency, model.experimentation / (model.offers - 1)
        chosen = kept * propensities[self.action] + self.profit * (1 - model.experimentation)
        if model.modified:
            propensities *= kept + spread
        else:
            propensities *= kept
            propensities += self.profit * spread
        propensities[self.action] = chosen


class PlainSatisficer(PlainTrader):
    """Keeps its offer while that earns a twentieth of the most that it could."""

    content = False

    def choose(self) -> None:
        if not self.content:
            self.offer = self.random.choice(self.prices)
        self.left, self.profit = self.capacity, 0.0

    def learn(self) -> None:
        most = self.limit - min(COSTS) if self.buying else max(VALUES) - self.limit
        self.content = self.profit > 0.05 * self.capacity * most


class PlainEwaTrader(PlainTrader):
    """EWA at δ = 0.5, φ = ρ = 0.9 and λ = 0.2. It walks the book once for each of its offers."""

    def __init__(self, model: "PlainMarket", limit: float, capacity: float, buying: bool) -> None:
        super().__init__(model, limit, capacity, buying)
        self.attractions, self.experience = np.zeros(model.offers), 1.0

    def choose(self) -> None:
        self.propensities = np.exp(0.2 * (self.attractions - self.attractions.max()))
        self.tie = self.random.random()
        super().choose()

    def foregone(self) -> list[float]:
        model, sign = self.model, -1 if self.buying else 1
        own, other = (model.buyers, model.sellers)[::-sign]
        rivals = [((sign * t.offer, t.tie), t.capacity) for t in own if t is not self]
        book = sorted(((sign * t.offer, t.capacity) for t in other), reverse=True)
        profits = []
        for price in self.prices:
            ask, left, profit = sign * price, self.capacity, 0.0
            ahead = sum(capacity for place, capacity in rivals if place < (ask, self.tie))
            for bid, capacity in book:
                if bid < ask or not left:
                    break
                quantity = min(max(capacity - ahead, 0), left)
                profit += quantity * ((bid + ask) / 2 - sign * self.limit)
                ahead, left = max(ahead - capacity, 0), left - quantity
            profits.append(profit)
        return profits

    def learn(self) -> None:
        payoffs = 0.5 * np.array(self.foregone())
        payoffs[self.action] = self.profit
        old, self.experience = self.experience, 0.9 * self.experience + 1
        self.attractions = (0.9 * old * self.attractions + payoffs) / self.experience


class PlainMarket(mesa.Model):
    """A discriminatory double auction at k = ½ that collects its efficiency."""

    def __init__(
        self,
        cell: Sequence[int] = (6, 3, 10, 10),
        offers: int = 30,
        recency: float = 0.1,
        experimentation: float = 0.2,
        initial_propensity: float = 4500,
        modified: bool = True,
        rng: int = 0,
        trader: type[PlainTrader] = PlainTrader,
    ) -> None:
        super().__init__(rng=rng)
        sellers, buyers, seller_capacity, buyer_capacity = cell
        self.offers, self.initial_propensity = offers, initial_propensity
        self.recency, self.experimentation, self.modified = recency, experimentation, modified
        self.buyers = [trader(self, v, buyer_capacity, True) for v in VALUES * (buyers // 3)]
        self.sellers = [trader(self, c, seller_capacity, False) for c in COSTS * (sellers // 3)]
        for agent in self.agents:
            agent.offer, agent.left, agent.profit = agent.limit, agent.capacity, 0.0
        self.best_profit = self.clear()
        self.efficiency = 0.0
        self.datacollector = mesa.DataCollector({"efficiency": "efficiency"})

    def clear(self) -> float:
        draw = self.random.random
        bids = sorted(self.buyers, key=lambda buyer: (buyer.offer, draw()))
        asks = sorted(self.sellers, key=lambda seller: (-seller.offer, draw()))
        total = 0.0
        while bids and asks and bids[-1].offer >= asks[-1].offer:
            buyer, seller = bids[-1], asks[-1]
            quantity = min(buyer.left, seller.left)
            price = (buyer.offer + seller.offer) / 2
            buyer.profit += quantity * (buyer.limit - price)
            seller.profit += quantity * (price - seller.limit)
            total += quantity * (buyer.limit - seller.limit)
            buyer.left -= quantity
            seller.left -= quantity
            if buyer.left == 0:
                bids.pop()
            if seller.left == 0:
                asks.pop()
        return total

    def step(self) -> None:
        self.agents.do("choose")
        self.efficiency = 100 * self.clear() / self.best_profit
        self.agents.do("learn")
        self.datacollector.collect(self)
