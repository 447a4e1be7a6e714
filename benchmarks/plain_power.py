"""A power market with portfolios and hourly load, as one would write it in Mesa alone.

It shares no code with acesim. Pricing is uniform, and each owner learns by modified Roth-Erev in
each band of demand.
"""

from bisect import bisect_right
from collections.abc import Mapping, Sequence

import mesa
import numpy as np

VALUE, RECENCY, EXPERIMENTATION = 1000.0, 0.1, 0.2


class Owner(mesa.Agent):
    def __init__(self, model: "PlainPowerMarket", plants: Sequence[tuple[float, float]]) -> None:
        super().__init__(model)
        self.plants = plants
        most = sum(capacity * (VALUE - cost) for cost, capacity in plants)
        self.by_band = np.full((len(model.band_starts) + 1, len(model.markups)), most)

    def choose(self, band: int) -> None:
        self.propensities = self.by_band[band]
        cumulative = self.propensities.cumsum()
        self.action = cumulative.searchsorted(self.random.random() * cumulative[-1])
        self.markup, self.tie = self.model.markups[self.action], self.random.random()
        self.profit = 0.0

    def learn(self) -> None:
        propensities = self.propensities
        chosen = (1 - RECENCY) * propensities[self.action] + self.profit * (1 - EXPERIMENTATION)
        propensities *= 1 - RECENCY + EXPERIMENTATION / (len(propensities) - 1)
        propensities[self.action] = chosen


class PlainPowerMarket(mesa.Model):
    def __init__(
        self,
        portfolios: Mapping[str, Sequence[tuple[float, float]]],
        load: Sequence[float],
        markups: Sequence[float],
        bands: int,
        rng: int = 0,
    ) -> None:
        """A plant is its cost and its capacity."""
        super().__init__(rng=rng)
        self.load, self.markups, self.hour = load, markups, 0
        self.band_starts = [sorted(load)[len(load) * band // bands] for band in range(1, bands)]
        self.owners = [Owner(self, plants) for plants in portfolios.values()]
        self.datacollector = mesa.DataCollector({"price": "price", "consumer_cost": "paid"})

    def step(self) -> None:
        demand = left = self.load[self.hour % len(self.load)]
        self.hour += 1
        self.agents.do("choose", bisect_right(self.band_starts, demand))
        offers = [
            (cost + owner.markup, owner.tie, cost, capacity, owner)
            for owner in self.owners
            for cost, capacity in owner.plants
        ]
        accepted, self.price = [], VALUE
        for ask, _, cost, capacity, owner in sorted(offers, key=lambda offer: offer[:2]):
            accepted.append((owner, cost, min(capacity, left)))
            left -= accepted[-1][2]
            if left <= 0:
                self.price = ask
                break
        for owner, cost, quantity in accepted:
            owner.profit += quantity * (self.price - cost)
        self.paid = self.price * (demand - left)
        self.agents.do("learn")
        self.datacollector.collect(self)
