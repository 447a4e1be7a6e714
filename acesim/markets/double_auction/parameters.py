"""The scenario keys of the double auction and its traders."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, Tag, ValidationInfo, field_validator

from acesim.base import limits
from acesim.base.parameters import ONE_OR_LIST, Amount, Entry, Name, Price, Share
from acesim.core.market import Market
from acesim.inputs.series import VaryingAmount, VaryingPrice
from acesim.markets.grids import Grid, points_of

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


class AuctionParameters(Market.Parameters):
    pricing: Literal["discriminatory", "uniform", "pay-as-bid"] = Field(
        description="A price for each match, one price for all, or each seller's own ask"
    )
    k: Share | None = Field(
        None,
        validate_default=True,
        description="Where the price lies between ask (0) and bid (1). Required for "
        "discriminatory pricing, 0.5 by default for uniform, and not used by pay-as-bid",
    )
    ties: Literal["random", "pro-rata"] = Field(
        "random", description="Equal offers queue in a fresh random order, or share by capacity"
    )
    offers: OfferCount = Field(30, description="Prices that each trader chooses among")
    span: Amount | None = Field(
        None,
        description="How far offers reach above cost or below value. "
        "By default the highest value minus the lowest cost; for a relative markup, 1",
    )
    markup: Literal["absolute", "relative"] = Field(
        "absolute",
        description="Whether `span` is an amount, or a share of each unit's cost or value",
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

    @field_validator("k")
    @classmethod
    def _fits_the_pricing(cls, k: float | None, info: ValidationInfo) -> float | None:
        pricing = info.data.get("pricing")
        if k is None and pricing == "discriminatory":
            raise ValueError(
                "is required for discriminatory pricing: k = 0.5 trades midway between ask and "
                'bid. To pay each seller its ask, as power markets do, use pricing = "pay-as-bid"'
            )
        return 0.5 if k is None and pricing == "uniform" else k

    @field_validator("price_cap")
    @classmethod
    def _not_below_the_floor(cls, cap: float | None, info: ValidationInfo) -> float | None:
        floor = info.data.get("price_floor")
        if cap is not None and floor is not None and cap < floor:
            raise ValueError(f"must be at least price_floor, which is {floor:g}")
        return cap


class AuctionEntry(Entry):
    of_the_owner = ("rule", "offers", "span", "withheld")

    owner: Name | None = Field(
        None, description="Entries with one owner are one trader, which chooses one markup for all"
    )
    capacity: VaryingAmount = Field(description="The quantity offered each round")
    offers: OwnOffers | None = Field(None, description="Its own number of prices, or a list")
    span: Amount | None = Field(None, description="Its own span, in place of the market's")


class Buyer(AuctionEntry):
    value: VaryingPrice = Field(description="What one unit is worth to it")


class Seller(AuctionEntry):
    cost: VaryingPrice = Field(description="What one unit costs it")
    withheld: Shares | None = Field(None, description="Its own shares that it may hold back")
