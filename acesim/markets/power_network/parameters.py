"""The scenario keys of a power network and its traders."""

from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from acesim.base import limits
from acesim.base.parameters import Amount, Label, Parameters, Price, Share
from acesim.core.market import Market
from acesim.inputs.series import Series, VaryingPrice
from acesim.markets.exchange import parameters as exchange
from acesim.markets.grids import Grid, points_of

SMALLEST_REACTANCE = 1e-9


def _are_below_one(grid: Any) -> Any:
    if points_of(grid).max() >= 1:
        raise ValueError("must be shares of the ask, from 0 to less than 1")
    return grid


TopMarkups = Annotated[Grid, AfterValidator(_are_below_one)]


class Line(Parameters):
    name: Label | None = Field(None, description="By default its two buses, as in north-south")
    start: Label = Field(alias="from", description="The bus from which its flow is counted")
    to: Label = Field(description="The bus at its other end")
    in_service: bool = Field(True, description="An event that sets it to false is an outage")
    reactance: Price = Field(
        description="Flows divide among paths inversely to it. Any one unit will do for all lines; "
        "with a `shift`, it is per unit on 100 MVA"
    )
    limit: Amount = Field(0.0, description="The most that it carries either way; 0 for no limit")
    tap: Amount = Field(
        0.0, description="A transformer's ratio, which multiplies the reactance; 0 is 1"
    )
    shift: float = Field(
        0.0, ge=-360, le=360, description="A transformer's phase shift, in degrees"
    )

    @field_validator("to")
    @classmethod
    def _is_another_bus(cls, to: str, info: ValidationInfo) -> str:
        if to.casefold() == str(info.data.get("start")).casefold():
            raise ValueError(f'is "{to}", as is "from"; a line must join two buses')
        return to

    @field_validator("reactance")
    @classmethod
    def _is_not_zero(cls, reactance: float, info: ValidationInfo) -> float:
        if abs(reactance) < SMALLEST_REACTANCE and info.data.get("in_service"):
            raise ValueError(
                "must not be 0, which leaves the flows undecided; give a small reactance, or make "
                "the two buses one"
            )
        return reactance


class Bus(Parameters):
    name: Label = Field(description="As lines and traders give it")
    x: Price | None = Field(None, description="Its place in the picture, such as a longitude")
    y: Price | None = Field(None, description="And such as a latitude")


class _Network(Market.Parameters):
    pricing: Literal["nodal", "pay-as-bid", "zonal"] = Field(
        "nodal",
        description="A price for each bus; each seller's own ask; or one price as if there were no "
        "lines, and then redispatch",
    )
    redispatch: Literal["cost", "market"] = Field(
        "cost",
        description="Under zonal pricing, whether changes of output are paid at true cost, or at "
        "the nodal prices of the same offers",
    )
    k: Share = Field(
        0.5,
        description="Where a range of prices would clear the market: 0 takes the lowest, which is "
        "the last accepted ask, and 1 the highest",
    )
    lines: tuple[Line, ...] = Field(
        (),
        max_length=limits.LINES,
        description='A list of tables, or { file = "..." } for a table or a MATPOWER case',
    )
    buses: tuple[Bus, ...] = Field(
        (),
        max_length=limits.BUSES,
        description="Likewise, for buses that no line reaches, or to place them in the picture",
    )
    top_markup: TopMarkups | None = Field(
        None,
        description="A further choice of each seller, which sets the slope of its offer: the share "
        "of its ask at full capacity that is markup. { min, max, count }, or a list",
    )


class NetworkParameters(exchange.ExchangeParameters, _Network):
    span_below: Amount | None = Field(
        None,
        description="How far a seller's offers reach below its cost. If not given it is 0, but as "
        "far as `span` where there is a redispatch market",
    )

    def reach_below(self, span: Decimal) -> Decimal:
        """A seller can game a redispatch market only by asking less than its cost."""
        if self.span_below is None and (self.pricing, self.redispatch) == ("zonal", "market"):
            return span
        return super().reach_below(span)


_BUS = Field(None, description="Where it is connected. Required, unless there are no lines")


class Buyer(exchange.Buyer):
    bus: Label | None = _BUS
    capacity: VaryingPrice = Field(description="Its load. One below 0 is put in at any price")


class Seller(exchange.Seller):
    of_the_owner: ClassVar[tuple[str, ...]] = (*exchange.Seller.of_the_owner, "top_markup")

    bus: Label | None = _BUS
    cost_slope: Amount = Field(0.0, description="Marginal cost is cost + cost_slope × quantity")
    min_output: Price = Field(0.0, description="What it must sell at any price")
    fixed_cost: Price = Field(0.0, description="What it pays in each clearing, whatever it sells")
    top_markup: TopMarkups | None = Field(None, description="Its own, in place of the market's")

    @field_validator("min_output")
    @classmethod
    def _is_within_capacity(cls, least: float, info: ValidationInfo) -> float:
        capacity = info.data.get("capacity", least)
        most = capacity.numbers.highest if isinstance(capacity, Series) else capacity
        if least > most > 0:  # with no capacity it is out of service
            raise ValueError(f"is {least:g}, but must be at most the capacity, which is {most:g}")
        return least


class Storage(exchange.Storage):
    bus: Label | None = _BUS
