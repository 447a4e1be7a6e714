"""The forms that a scenario may give demand in."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag, field_validator

from acesim.base import limits
from acesim.base.parameters import Amount, Parameters, Price, Share, type_of_table
from acesim.markets.goods.curves import Curve

Positive = Annotated[float, Field(ge=1 / limits.MAGNITUDE, le=limits.MAGNITUDE)]


class Linear(Parameters):
    type: Literal["linear"]
    intercept: Positive = Field(description="Quantity = intercept − slope × price")
    slope: Positive = Field(description="The quantity lost for each unit of price")

    def curve(self) -> Curve:
        return Curve.of_demand([(0.0, self.intercept), (self.intercept / self.slope, 0.0)])


class InverseLinear(Parameters):
    type: Literal["inverse-linear"]
    intercept: Positive = Field(description="Price = intercept − slope × quantity")
    slope: Positive = Field(description="The price lost for each unit of quantity")

    def curve(self) -> Curve:
        return Curve.of_demand([(0.0, self.intercept / self.slope), (self.intercept, 0.0)])


class Table(Parameters):
    type: Literal["table"]
    points: tuple[tuple[Amount, ...], ...] = Field(
        min_length=1,
        max_length=limits.ACTIONS,
        description="[[price, quantity], ...], joined by straight lines. Nobody buys above the "
        "highest price, and no more is bought below the lowest",
    )

    @field_validator("points")
    @classmethod
    def _slopes_down(cls, points: tuple[tuple[float, ...], ...]) -> tuple[tuple[float, ...], ...]:
        for point in points:
            if len(point) != 2:
                raise ValueError(f"each point must be [price, quantity], not {list(point)}")
        for (price, quantity), (higher, at_higher) in pairwise(sorted(points)):
            if price == higher:
                raise ValueError(f"lists the price {price:g} twice")
            if at_higher > quantity:
                raise ValueError(
                    f"demand must not rise with the price, but goes from {quantity:g} at "
                    f"{price:g} to {at_higher:g} at {higher:g}; each point is [price, quantity]"
                )
        if not any(quantity for _, quantity in points):
            raise ValueError("must have some quantity above 0")
        return points

    def curve(self) -> Curve:
        return Curve.of_demand([(price, quantity) for price, quantity in self.points])


class Shoppers(Parameters):
    type: Literal["shoppers"]
    valuation: Positive = Field(description="The most that any buyer pays for its one unit")
    bargain_hunters: Share = Field(
        description="The share of buyers who take the lowest price. The rest spread evenly"
    )
    buyers: Positive = Field(1.0, description="How many there are")

    def curve(self) -> Curve:
        return Curve.of_demand([(self.valuation, self.buyers)])


class Logit(Parameters):
    type: Literal["logit"]
    quality: Price | None = Field(None, description="a_i, for sellers that do not give their own")
    outside_quality: Price = Field(0.0, description="a_0: the worth of buying nothing")
    differentiation: Positive = Field(description="μ: near 0, the best deal takes every buyer")
    buyers: Positive = Field(1.0, description="How many there are")


def _by_type(forms: Sequence[type[Parameters]]) -> Discriminator:
    tags = {type_of_table(form): f"<{form.__name__}>" for form in forms}

    def tag_of(value: Any) -> str | None:
        name = value.get("type") if isinstance(value, dict) else getattr(value, "type", None)
        return tags.get(str(name).lower())

    choices = ", ".join(f'"{name}"' for name in tags)
    message = f"must be a table whose type is one of {choices}"
    return Discriminator(tag_of, custom_error_type="demand_type", custom_error_message=message)


_Linear = Annotated[Linear, Tag("<Linear>")]
_InverseLinear = Annotated[InverseLinear, Tag("<InverseLinear>")]
_Table = Annotated[Table, Tag("<Table>")]
_Shoppers = Annotated[Shoppers, Tag("<Shoppers>")]
_Logit = Annotated[Logit, Tag("<Logit>")]

DemandCurve = Annotated[_Linear | _InverseLinear | _Table, _by_type([Linear, InverseLinear, Table])]
Demand = Annotated[
    _Linear | _InverseLinear | _Table | _Logit | _Shoppers,
    _by_type([Linear, InverseLinear, Table, Logit, Shoppers]),
]
