"""The auction's pure Nash equilibria on the grid of offers, as they are reported.

A player's payoff in one band does not depend on anyone's action in another. So each band is a game
of its own, and any choice of one equilibrium from each is an equilibrium of the whole.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from acesim.base.arrays import Floats, Integers
from acesim.markets.double_auction.band_game import BandGame, TooLargeError
from acesim.markets.double_auction.expectation import (
    MOST_TIED,
    PRICE_SUM,
    ROUNDS_WITH_TRADE,
    TOTALS,
    TURNOVER,
    VOLUME,
)
from acesim.markets.double_auction.others import MOST_DRAWS, Others
from acesim.markets.exchange.equilibrium import mean_benchmarks
from acesim.markets.exchange.periods import Periods
from acesim.markets.exchange.terms import Terms
from acesim.markets.grids import tidy
from acesim.markets.profiles import in_parts
from acesim.markets.pure_nash import PureNash, status_of

# The work allowed for all bands together. It is counted, not timed, so that all machines agree.
STEPS = 1_000_000_000
# The rows of an outcome, before the kernel's totals.
BUYER_PROFIT, SELLER_PROFIT = range(2)
FIGURES = (
    *("price", "price_low", "price_high", "volume", "efficiency"),
    *("consumer_cost", "consumer_cost_low", "consumer_cost_high", "seller_profit", "buyer_profit"),
)
SHOWN = "The one shown trades the most, and of those it costs buyers least."
NOTES: dict[PureNash, str] = {
    "several": f"There are several pure Nash equilibria on this grid. {SHOWN}",
    "found": "There are too many combinations of offers to try, so there may be Nash equilibria "
    f"outside the range found. {SHOWN}",
    "none": "No pure Nash equilibrium exists on this grid: whatever the offers, some player gains "
    "by changing its own.",
    "none found": "No pure Nash equilibrium was found. There are too many combinations of offers "
    "to try, so one may still exist.",
}


@dataclass(frozen=True)
class Band:
    """A band's equilibria, with the one to show first. Those without trade come only alone."""

    status: PureNash
    profiles: Integers  # [players, equilibria]
    outcomes: Floats  # [each side's profit and the kernel's totals, equilibria]
    notes: list[str]


def nash_benchmarks(
    periods: Periods, strategies: Mapping[int, Floats]
) -> tuple[dict[str, Any], list[str]]:
    terms, count = periods.terms, len(periods.bands)
    others, band_of = Others(strategies, len(terms.traders)), periods.bands.by_period(terms)
    rounds = {band: np.flatnonzero(band_of == band) for band in np.unique(band_of).tolist()}
    figures = dict.fromkeys(FIGURES)
    try:
        bands = {band: _solve(terms, own, others, count > 1) for band, own in rounds.items()}
    except TooLargeError:
        note = "This auction is too large to search for a Nash equilibrium, so one may still exist."
        return {"pure_nash": "none found", **_prefixed(figures)}, [note]
    statuses = {band.status for band in bands.values()}
    order: tuple[PureNash, ...] = ("none", "none found", "found", "several", "unique")
    status = next(each for each in order if each in statuses)
    if all(band.profiles.size for band in bands.values()):
        figures |= _figures(periods, [band.outcomes for band in bands.values()])
    found = {"pure_nash": status, **_prefixed(figures)}
    every = [bands.get(band) for band in range(count)]
    if count > 1:
        found["pure_nash_by_band"] = [band and band.status for band in every]
        found["nash_price_by_band"] = [_price(b.outcomes[:, :1]) if b else None for b in every]
    notes = [NOTES[status]] if status in NOTES else []
    if count > 1 and status.startswith("none"):
        notes.append(
            "An equilibrium needs one in every band; pure_nash_by_band shows which lack it."
        )
    notes += [note for band in bands.values() for note in band.notes]
    notes += _caveats(terms, others)
    return found | _actions(terms, others.players, every), list(dict.fromkeys(notes))


def _prefixed(figures: Mapping[str, float | None]) -> dict[str, Any]:
    return {f"nash_{name}": value and tidy(value) for name, value in figures.items()}


def _solve(terms: Terms, periods: Integers, others: Others, is_one_of_many: bool) -> Band:
    game = BandGame(terms, periods, others)
    profiles, complete = game.equilibria(STEPS * len(periods) / terms.period)
    status, traders = status_of(profiles, complete), len(terms.traders)
    buying = np.array([trader.side == "buyer" for trader in terms.traders])
    parts = [np.empty((2 + len(TOTALS), 0))]
    for sums in map(game.sums, in_parts(profiles, traders)):
        sides = [sums[:traders][side].sum(axis=0) for side in (buying, ~buying)]
        parts.append(np.vstack([*sides, sums[traders:]]))
    outcomes, notes = np.hstack(parts), []
    trading = outcomes[VOLUME] > 0
    if trading.any() and not trading.all():
        profiles, outcomes = profiles[:, trading], outcomes[:, trading]
        notes.append(
            "The Nash figures leave out the equilibria without trade, in which bids and asks lie "
            "so far apart that no one trader gains by closing the gap."
        )
    elif profiles.size and not trading.any():
        where = " for one of the bands" * is_one_of_many
        notes.append(f"Nothing is traded in any Nash equilibrium that was found{where}.")
    if game.approximated:
        notes.append(
            f"Where more than {MOST_TIED} traders of unequal size make the same offer, the Nash "
            "figures take them to share pro rata, which is only close to a random order."
        )
    keys = np.array([-outcomes[:2].sum(axis=0), outcomes[TURNOVER], -outcomes[VOLUME]])
    # Rounded, so that the last digits decide nothing.
    scales = np.abs(keys).max(axis=1, keepdims=True, initial=1e-300)
    order = np.lexsort((keys / scales).round(10))
    return Band(status, profiles[:, order], outcomes[:, order], notes)


def _price(outcomes: Floats) -> float | None:
    """Of these bands together: the mean over the rounds with trade, as in a run."""
    rounds = outcomes[ROUNDS_WITH_TRADE].sum()
    return tidy(outcomes[PRICE_SUM].sum() / rounds) if rounds else None


def _extreme_price(bands: Sequence[Floats], price: float, sign: int) -> float:
    """The highest if `sign` is 1, by Dinkelbach's method: the rounds with trade may differ too."""
    gaps = (sign * (own[PRICE_SUM] - price * own[ROUNDS_WITH_TRADE]) for own in bands)
    chosen = [own[:, gap.argmax()] for own, gap in zip(bands, gaps, strict=True)]
    found = _price(np.column_stack(chosen)) or 0.0
    return _extreme_price(bands, found, sign) if sign * (found - price) > 0 else price


def _figures(periods: Periods, bands: Sequence[Floats]) -> dict[str, Any]:
    """Means per round, over one pass."""
    shown = np.column_stack([own[:, 0] for own in bands])
    terms, competitive = periods.terms, mean_benchmarks(periods)
    means, price = shown.sum(axis=1) / terms.period, _price(shown)
    best = competitive["buyer_profit"] + competitive["seller_profit"]
    return {
        "price": price,
        "price_low": None if price is None else _extreme_price(bands, price, -1),
        "price_high": None if price is None else _extreme_price(bands, price, 1),
        "volume": means[VOLUME],
        "efficiency": 100 * (means[BUYER_PROFIT] + means[SELLER_PROFIT]) / best if best else None,
        "consumer_cost": means[TURNOVER],
        "consumer_cost_low": sum(own[TURNOVER].min() for own in bands) / terms.period,
        "consumer_cost_high": sum(own[TURNOVER].max() for own in bands) / terms.period,
        "seller_profit": means[SELLER_PROFIT],
        "buyer_profit": means[BUYER_PROFIT],
    }


def _actions(
    terms: Terms, players: Integers, bands: Sequence[Band | None]
) -> dict[str, dict[str, Any]]:
    """By axis and player: a number, or with bands a list of them."""
    names = {"price": "nash_offers", "markup": "nash_markups", "withheld": "nash_withheld"}
    shown = [band.profiles[:, 0] if band and band.profiles.size else None for band in bands]
    found: dict[str, dict[str, Any]] = {}
    for place, player in enumerate(players if any(own is not None for own in shown) else ()):
        for axis in terms.offers.actions[player].axes:
            values = terms.offers.actions[player].values(axis)
            chosen = [None if own is None else tidy(values[own[place]]) for own in shown]
            by_player = found.setdefault(names[axis], {})
            by_player[terms.traders[player].name] = chosen if len(bands) > 1 else chosen[0]
    return found


def _caveats(terms: Terms, others: Others) -> Iterator[str]:
    if others.sampled:
        yield (
            "The traders that choose at random have too many combinations of offers to try, so the "
            f"Nash figures are for a fixed sample of {MOST_DRAWS} of them."
        )
    if terms.parameters.noise:
        yield "The Nash figures are for offers made without noise."
