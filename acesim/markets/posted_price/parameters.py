"""The scenario keys of the posted-price market and its sellers."""

from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag, ValidationInfo, field_validator

from acesim.base import limits
from acesim.base.parameters import Parameters, Price, Share
from acesim.core.market import Market
from acesim.markets.goods.demand import Demand
from acesim.markets.goods.market import Producer
from acesim.markets.grids import Grid, Listed, Range, form_of


class AroundBenchmarks(Parameters):
    count: int = Field(ge=2, le=limits.ACTIONS, description="How many, evenly spaced")
    margin: Share = Field(
        description="In place of min and max, under logit demand: the grid runs from the lowest "
        "Nash price to the highest collusive one, and this share of that gap beyond "
        "each"
    )


def _form_of_prices(value: Any) -> str:
    follows = "margin" in value if isinstance(value, dict) else hasattr(value, "margin")
    return "<AroundBenchmarks>" if follows else form_of(value)


Prices = Annotated[
    Annotated[Range, Tag("<Range>")]
    | Annotated[AroundBenchmarks, Tag("<AroundBenchmarks>")]
    | Annotated[Listed, Tag("<list>")],
    Discriminator(_form_of_prices),
]


class PostedPriceParameters(Market.Parameters):
    prices: Prices = Field(
        description="What each seller chooses among: { min, max, count }, or a list"
    )
    demand: Demand = Field(
        description='A table whose type is "linear", "inverse-linear", "table", "logit" or '
        '"shoppers"'
    )
    production: Literal["to-order", "daily"] = Field(
        "to-order",
        description="Make what is sold, up to capacity; or make it first, pay for it all, and lose "
        "what is unsold",
    )
    quantities: Grid | None = Field(
        None,
        description="Under daily production, what each seller chooses among besides its price. "
        "A capacity moves the end of the range, and clips a list. By default it makes its capacity",
    )

    @field_validator("quantities")
    @classmethod
    def _made_daily(cls, quantities: Grid | None, info: ValidationInfo) -> Grid | None:
        if quantities is not None and info.data.get("production") == "to-order":
            raise ValueError('has no effect unless production = "daily"')
        return quantities


class Seller(Producer):
    quality: Price | None = Field(None, description="Its own a_i, under logit demand")
