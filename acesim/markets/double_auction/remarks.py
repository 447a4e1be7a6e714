"""What is wrong with an auction as a whole, and what a reader of its results should know."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from acesim.core.arrays import Bools
from acesim.core.errors import Fault, listing

if TYPE_CHECKING:
    from acesim.markets.double_auction.market import DoubleAuction


def _competitive_price(market: "DoubleAuction") -> float | None:
    return market.references()[market.theory]["price"]


def _ever_taking_part(market: "DoubleAuction") -> Bools:
    return np.bincount(market.owners, market.supplies.highest * market.admitted) > 0


def too_coarse_a_grid(market: "DoubleAuction", learners: Bools) -> Iterator[Fault]:
    parameters = market.parameters
    if parameters.span is not None or parameters.markup == "relative" or not learners.any():
        return
    if (price := _competitive_price(market)) is None:
        return
    own_grid = [u.keys.span is not None or isinstance(u.keys.offers, tuple) for u in market.units]
    by_default = learners & _ever_taking_part(market) & (np.bincount(market.owners, own_grid) == 0)
    spacing = market.offers.spacings()[by_default].max(initial=0.0)
    if spacing > abs(price) / 10 * (1 + 1e-12):
        yield Fault(
            "market.span",
            f"is required here. The default, {float(market.default_span):g}, would space "
            f"learners' offers {spacing:.4g} apart, more than a tenth of the competitive "
            f"price of {price:g}, so the result would be an artefact of the grid. Set span to "
            "the largest markup worth trying, or raise offers",
        )


def notes(market: "DoubleAuction", learners: Bools) -> Iterator[str]:
    spacings = market.offers.spacings()[learners & _ever_taking_part(market)]
    if len(spacings):
        ends = dict.fromkeys(f"{spacing:.4g}" for spacing in (spacings.min(), spacings.max()))
        yield f"The spacing of learners' offers is {' to '.join(ends)}."
    paid_its_ask = market.parameters.pricing != "uniform" and market.k == 0
    others = np.flatnonzero(~learners & _ever_taking_part(market))
    passive = [own.name for own in (market.traders[t] for t in others) if own.side == "seller"]
    if paid_its_ask and passive and learners.any():
        yield (
            f"Some sellers do not learn: {listing(passive)}. Under pay-as-bid a seller gets only "
            "its own ask, so one that asks its cost gives its output away, and buyers seem to pay "
            "less. Give it a learning rule, with a span that reaches the price."
        )
    if shut_out := int((~market.admitted).sum()):
        yield f"The floor or cap keeps {shut_out} of the traders out."
    if market.bands > 1:
        demand = "demand" + " less zero-cost supply" * market.demand.is_net
        starts = " and ".join(f"{start:,.6g}" for start in market.band_starts)
        yield f"Traders learn apart in {market.bands} bands of {demand}, divided at {starts}."
    if _competitive_price(market) is None:
        yield "No trade is worth making, so efficiency does not exist."
