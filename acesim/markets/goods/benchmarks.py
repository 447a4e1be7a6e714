"""The competitive, Nash and collusive outcomes, as they are reported."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isclose
from typing import Any

from acesim.base.arrays import Floats
from acesim.markets.grids import tidy
from acesim.markets.pure_nash import PureNash

# Sums this close, as a share of revenue, are the same sum in another order.
ROUNDING = 1e-10

NOTES: dict[PureNash, str] = {
    "several": "There are several pure Nash equilibria on this grid. The benchmark is the least "
    "profitable, leaving out if possible those in which a seller prices below its cost.",
    "found": "The Nash benchmark is an equilibrium on this grid. There are too many combinations "
    "of actions to try, so there may be others.",
    "none": "No pure Nash equilibrium exists on this grid, so there is no price for one, and no "
    "profit gain.",
    "none found": "No pure Nash equilibrium was found, so there is no price for one, and no profit "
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
    """What theory predicts.

    Attributes:
        extremes: the equilibria on the grid at which some measure is lowest or highest.
        gain_from_nash_alone: whether profit gain is measured from `nash` and ignores those.
    """

    competitive: Benchmark
    nash: Benchmark | None
    collusive: Benchmark
    pure_nash: PureNash
    extremes: Sequence[Benchmark] = ()
    gain_from_nash_alone: bool = False

    @property
    def by_name(self) -> dict[str, Benchmark | None]:
        return {"competitive": self.competitive, "nash": self.nash, "collusive": self.collusive}

    @property
    def best_surplus(self) -> float:
        """0 where there is none to be had, which leaves efficiency missing."""
        return max(self.competitive.surplus, 0.0)

    @property
    def no_gain(self) -> tuple[float, float]:
        """The least and the most profit at which profit gain is 0."""
        equilibria = [self.nash, *(() if self.gain_from_nash_alone else self.extremes)]
        profits = [each.profit if each else 0.0 for each in equilibria]
        return min(profits), max(profits)

    @property
    def gain_from_collusion(self) -> float:
        """0 where there is none, or no Nash profit to measure it from."""
        gain = self.collusive.profit - self.no_gain[1] if self.nash else 0.0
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

    @property
    def nash_range(self) -> dict[str, dict[str, float | None]]:
        """Each measure's "low" and "high" over the equilibria. A rounding error is no range."""
        low, high = self.measures_at(self.nash), self.measures_at(self.nash)
        for outcome in self.extremes:
            for name, value in self.measures_at(outcome).items():
                for end, pick in ((low, min), (high, max)):
                    known = end[name]
                    if value is not None and (known is None or not isclose(value, known)):
                        end[name] = value if known is None else pick(value, known)
        return {"low": low, "high": high}

    @property
    def has_range(self) -> bool:
        low, high = self.nash_range.values()
        return low != high

    @property
    def range_note(self) -> str:
        """Without figures, so that the cases of a sweep share it."""
        note = "Nash, low and high are each measure's range over the equilibria"
        if self.pure_nash == "unique":
            note += ": the exact one, and those found on the grid"
        if self.gain_from_nash_alone:
            return (
                f"{note}. Profit gain is measured from the exact one, so a gain within that range "
                "is no sign of collusion."
            )
        return f"{note}. Profit gain is 0 throughout that range."

    def gain_at(self, profit: float | None) -> float | None:
        if profit is None or not self.gain_from_collusion:
            return None
        nearest = min(max(profit, self.no_gain[0]), self.no_gain[1])
        return (
            0.0 if isclose(profit, nearest) else tidy((profit - nearest) / self.gain_from_collusion)
        )

    def document(self) -> dict[str, Any]:
        values: dict[str, Any] = {"pure_nash": self.pure_nash}
        for name, outcome in self.by_name.items():
            values |= {f"{name}_{key}": value for key, value in self.measures_at(outcome).items()}
            for key in ("prices", "quantities"):
                by_seller = getattr(outcome, key, None)
                if by_seller is not None and len(by_seller) > 1:
                    values[f"{name}_{key}"] = [tidy(value) for value in by_seller]
        ends = self.nash_range
        for key in ("price", "volume", "seller_profit"):
            values |= {f"nash_{key}_{end}": own[key] for end, own in ends.items()}
        return values
