"""What is wrong with an exchange as a whole, and what a reader of its results should know."""

from collections.abc import Iterator
from decimal import Decimal

import numpy as np

from acesim.base.arrays import Bools
from acesim.base.errors import Fault, listing
from acesim.markets.exchange.equilibrium import mean_benchmarks
from acesim.markets.exchange.periods import Periods
from acesim.markets.exchange.terms import Terms


def _ever_taking_part(terms: Terms) -> Bools:
    admitted = terms.offers.admitted(terms.prices.first)
    return np.bincount(terms.owners, terms.supplies.highest * admitted) > 0


def too_coarse_a_grid(periods: Periods, default_span: Decimal, learners: Bools) -> Iterator[Fault]:
    terms, parameters = periods.terms, periods.terms.parameters
    learners = learners[: len(terms.traders)]
    if parameters.span is not None or terms.offers.are_relative or not learners.any():
        return
    if (price := mean_benchmarks(periods)["price"]) is None:
        return
    own_grid = [u.keys.span is not None or isinstance(u.keys.offers, tuple) for u in terms.units]
    by_default = learners & _ever_taking_part(terms) & (np.bincount(terms.owners, own_grid) == 0)
    spacing = terms.offers.spacings()[by_default].max(initial=0.0)
    if spacing > abs(price) / 10 * (1 + 1e-12):
        yield Fault(
            "market.span",
            f"is required here. The default, {float(default_span):g}, would space "
            f"learners' offers {spacing:.4g} apart, more than a tenth of the competitive "
            f"price of {price:g}, so the result would be an artefact of the grid. Set span to "
            "the largest markup worth trying, or raise offers",
        )


def on_the_set_up(periods: Periods, learners: Bools, paid_its_ask: bool) -> Iterator[str]:
    terms, bands, learners = periods.terms, periods.bands, learners[: len(periods.terms.traders)]
    spacings = terms.offers.spacings()[learners & _ever_taking_part(terms)]
    if len(spacings):
        ends = dict.fromkeys(f"{spacing:.4g}" for spacing in (spacings.min(), spacings.max()))
        yield f"The spacing of learners' offers is {' to '.join(ends)}."
    others = np.flatnonzero(~learners & _ever_taking_part(terms))
    passive = [own.name for own in (terms.traders[t] for t in others) if own.side == "seller"]
    if paid_its_ask and passive and learners.any():
        yield (
            f"Some sellers do not learn: {listing(passive)}. Under pay-as-bid a seller gets only "
            "its own ask, so one that asks its cost gives its output away, and buyers seem to pay "
            "less. Give it a learning rule, with a span that reaches the price."
        )
    if shut_out := int((~terms.offers.admitted(terms.prices.first)).sum()):
        yield f"The floor or cap keeps {shut_out} of the traders out."
    if terms.clearings > 1:
        yield f"A round has {terms.clearings:,} clearings, for all of which an offer stands."
    if len(bands) > 1:
        demand = "demand" + " less zero-cost supply" * bands.is_net
        starts = " and ".join(f"{start:,.6g}" for start in bands.starts)
        yield f"Traders learn apart in {len(bands)} bands of {demand}, divided at {starts}."
    if mean_benchmarks(periods)["price"] is None:
        yield "No trade is worth making, so efficiency does not exist."
