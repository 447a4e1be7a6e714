"""The competitive, Nash and collusive outcomes, as they are reported."""

from dataclasses import dataclass
from typing import Any

from acesim.core.arrays import Floats
from acesim.markets.grids import tidy
from acesim.markets.pure_nash import PureNash

# Sums this close, as a share of revenue, are the same sum in another order.
ROUNDING = 1e-10

NOTES: dict[PureNash, str] = {
    "several": "There are several pure Nash equilibria on this grid. The benchmark is the least "
    "profitable, leaving out if possible those in which a seller prices below its cost.",
    "found": "The Nash benchmark is an equilibrium on this grid. There are too many combinations "
    "of actions to try, so there may be others.",
    "none": "No pure Nash equilibrium exists on this grid, so there is no Nash benchmark and no "
    "profit gain.",
    "none found": "No pure Nash equilibrium was found, so there is no Nash benchmark and no profit "
    "gain. There are too many combinations of actions to try, so one may still exist.",
}


@dataclass(frozen=True)
class Benchmark:
    """One outcome. Prices and quantities are given by seller where the theory settles them."""

    revenue: float
    volume: float
    cost: float
    worth: float  # of what was sold, to its buyers
    prices: Floats | None = None
    quantities: Floats | None = None

    @property
    def price(self) -> float | None:
        return tidy(self.revenue / self.volume) if self.volume > 0 else None

    @property
    def profit(self) -> float:
        return self._less_cost(self.revenue)

    @property
    def surplus(self) -> float:
        return self._less_cost(self.worth)

    def _less_cost(self, amount: float) -> float:
        return amount - self.cost if abs(amount - self.cost) > ROUNDING * amount else 0.0


@dataclass(frozen=True)
class Benchmarks:
    competitive: Benchmark
    nash: Benchmark | None
    collusive: Benchmark
    pure_nash: PureNash

    @property
    def by_name(self) -> dict[str, Benchmark | None]:
        return {"competitive": self.competitive, "nash": self.nash, "collusive": self.collusive}

    @property
    def best_surplus(self) -> float:
        """0 where there is none to be had, which leaves efficiency missing."""
        return max(self.competitive.surplus, 0.0)

    @property
    def gain_from_collusion(self) -> float:
        """0 where there is none, or no Nash profit to measure it from."""
        gain = self.collusive.profit - self.nash.profit if self.nash else 0.0
        return gain if gain > ROUNDING * self.collusive.revenue else 0.0

    def measures_at(self, outcome: Benchmark | None) -> dict[str, float | None]:
        if outcome is None:
            return dict.fromkeys(["price", "volume", "efficiency", "seller_profit"])
        best = self.best_surplus
        return {
            "price": outcome.price,
            "volume": tidy(outcome.volume),
            "efficiency": tidy(100 * outcome.surplus / best) if best else None,
            "seller_profit": tidy(outcome.profit),
        }

    def document(self) -> dict[str, Any]:
        values: dict[str, Any] = {"pure_nash": self.pure_nash}
        for name, outcome in self.by_name.items():
            values |= {f"{name}_{key}": value for key, value in self.measures_at(outcome).items()}
            for key in ("prices", "quantities"):
                by_seller = getattr(outcome, key, None)
                if by_seller is not None and len(by_seller) > 1:
                    values[f"{name}_{key}"] = [tidy(value) for value in by_seller]
        return values
