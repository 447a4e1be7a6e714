"""The scenario keys of an exchange and its traders."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, Tag, ValidationInfo, field_validator, model_validator

from acesim.base import limits
from acesim.base.errors import Fault, InputError
from acesim.base.parameters import ONE_OR_LIST, Amount, Entry, Name, Parameters, Price, Share
from acesim.core.market import Market, Unit
from acesim.inputs.series import VaryingAmount, VaryingPrice
from acesim.markets.grids import Grid, as_typed, points_of

HOURS_OF_A_DAY = 24

OfferCount = Annotated[int, Field(ge=1, le=limits.ACTIONS)]
OfferList = Annotated[tuple[Price, ...], Field(min_length=1, max_length=limits.ACTIONS)]
OwnOffers = Annotated[
    Annotated[OfferCount, Tag("<one>")] | Annotated[OfferList, Tag("<list>")], ONE_OR_LIST
]


def _are_shares(grid: Any) -> Any:
    if points_of(grid).max() > 1:
        raise ValueError("must be shares of capacity, from 0 to 1")
    return grid


Shares = Annotated[Grid, AfterValidator(_are_shares)]
Bands = Annotated[
    Annotated[int, Field(ge=1, le=limits.BANDS), Tag("<one>")]
    | Annotated[tuple[Price, ...], Field(max_length=limits.BANDS - 1), Tag("<list>")],
    ONE_OR_LIST,
]


class ExchangeParameters(Market.Parameters):
    offers: OfferCount = Field(30, description="Prices that each trader chooses among")
    span: Amount | None = Field(
        None,
        description="How far offers reach above cost or below value. "
        "By default the highest value minus the lowest cost; for a relative markup, 1; and for a "
        "Lerner markup, 0.5",
    )
    span_below: Amount | None = Field(
        None, description="How far a seller's offers reach below its cost, if at all"
    )
    markup: Literal["absolute", "relative", "lerner"] = Field(
        "absolute",
        description="Whether `span` is an amount, a share of each unit's cost or value, or a share "
        "of its ask",
    )
    withheld: Shares | None = Field(
        None,
        description="The shares of its capacity that a seller may hold back: { min, max, count }, "
        "or a list",
    )
    demand_bands: Bands = Field(
        1,
        description="Traders learn a separate strategy for each band of demand. Give the number "
        "of bands, with equally many rounds each, or the quantities at which the "
        "higher ones begin. Zero-cost supply that varies, such as wind, is first "
        "taken off demand",
    )
    price_floor: Price | None = Field(None, description="No offer is lower")
    price_cap: Price | None = Field(None, description="No offer is higher")
    clearings: int | None = Field(
        None,
        ge=1,
        le=limits.CLEARINGS,
        description="One offer stands for so many rows of the series, which make a round. If "
        "not given it is 1, or with storage a day",
    )
    hours: float | None = Field(
        None,
        gt=0,
        le=limits.MAGNITUDE,
        description="The length of a clearing, if quantities are power; or else the "
        "scenario's step. Figures are then per hour, and not per round",
    )

    def reach_below(self, span: Decimal) -> Decimal:
        """How far below its cost a seller with this span may ask."""
        return as_typed(self.span_below or 0)

    @property
    def rows_per_round(self) -> int:
        return self.clearings or 1

    def for_series(self, units: Sequence[Unit], rows: int, hours: float | None) -> Self:
        hours, clearings = self.hours or hours, self.clearings
        if any(unit.side == "storage" for unit in units):
            clearings = clearings or min(rows, round(HOURS_OF_A_DAY / (hours or 1)))
            if not 1 < clearings <= limits.CLEARINGS:
                problem = (
                    f"must be from 2 to {limits.CLEARINGS:,} where there is storage, which buys "
                    "and sells within a round. Let the load follow a series, and give the number "
                    "of its rows that make a day"
                )
                raise InputError([Fault("market.clearings", problem)])
        found = {"clearings": clearings, "hours": hours if (clearings or 1) > 1 else self.hours}
        return self.model_copy(update={key: own for key, own in found.items() if own})

    @field_validator("price_cap")
    @classmethod
    def _not_below_the_floor(cls, cap: float | None, info: ValidationInfo) -> float | None:
        floor = info.data.get("price_floor")
        if cap is not None and floor is not None and cap < floor:
            raise ValueError(f"must be at least price_floor, which is {floor:g}")
        return cap


class Contract(Parameters):
    """Power sold forward. The seller gets quantity × (this price − the spot price) from buyers."""

    quantity: Amount = Field(0.0, description="Sold forward, in each clearing")
    share: Share = Field(0.0, description="Or this share of the unit's capacity")
    price: Price = Field(description="What was agreed for it")

    @model_validator(mode="after")
    def _has_one_size(self) -> Self:
        if self.quantity and self.share:
            raise ValueError("takes a quantity or a share, not both")
        return self


class Owned(Entry):
    owner: Name | None = Field(
        None, description="Entries with one owner are one trader, which takes one decision for all"
    )


class Offering(Owned):
    of_the_owner: ClassVar[tuple[str, ...]] = ("rule", "offers", "span", "withheld")

    capacity: VaryingAmount = Field(description="The quantity offered each round")
    offers: OwnOffers | None = Field(None, description="Its own number of prices, or a list")
    span: Amount | None = Field(None, description="Its own span, in place of the market's")


class Buyer(Offering):
    value: VaryingPrice = Field(description="What one unit is worth to it")


class Seller(Offering):
    cost: VaryingPrice = Field(description="What one unit costs it")
    withheld: Shares | None = Field(None, description="Its own shares that it may hold back")
    contract: Contract | None = Field(None, description="What it has sold forward")


class Storage(Owned):
    is_optional: ClassVar[bool] = True
    of_the_owner: ClassVar[tuple[str, ...]] = ("rule", "thresholds")

    power: Amount = Field(description="The most that it buys or sells in a clearing")
    energy: Amount = Field(description="The most that it holds")
    efficiency: float = Field(
        1.0, gt=0, le=1, description="The share of what it buys that it can sell again"
    )
    thresholds: Grid | None = Field(
        None,
        description="The prices below which it may buy, and above which it may sell: "
        "{ min, max, count }, or a list. By default 11, over the prices to be expected",
    )
