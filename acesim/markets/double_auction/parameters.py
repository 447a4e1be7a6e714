"""The scenario keys of the double auction, and how they have offers matched."""

from typing import Literal, NamedTuple

from pydantic import Field, ValidationInfo, field_validator

from acesim.base.parameters import Share
from acesim.core.market import Market
from acesim.markets.exchange.parameters import ExchangeParameters


class _Matching(Market.Parameters):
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


class AuctionParameters(ExchangeParameters, _Matching):
    pass


class Rules(NamedTuple):
    """How offers are matched.

    Attributes:
        residue: a quantity of no more than this share of what has been traded is a rounding error.
    """

    k: float
    pro_rata: bool
    uniform: bool
    residue: float

    @classmethod
    def of(cls, parameters: AuctionParameters, units: int) -> "Rules":
        return cls(
            0.0 if parameters.pricing == "pay-as-bid" else float(parameters.k or 0),
            parameters.ties == "pro-rata",
            parameters.pricing == "uniform",
            # A sum of n capacities is off by at most n roundings; the rest allows for typed thirds.
            (units + 64) * 2.0**-52,
        )
