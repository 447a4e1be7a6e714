"""The rounds of one band as a one-shot game, in which each player holds one action throughout."""

import numpy as np

from acesim.base.arrays import Floats, Integers
from acesim.kernels.choice import TIE
from acesim.markets.double_auction.expectation import APPROXIMATED, STEPS, expected_sums
from acesim.markets.double_auction.others import Others
from acesim.markets.double_auction.parameters import Rules
from acesim.markets.exchange.terms import Terms
from acesim.markets.profiles import in_parts
from acesim.markets.pure_nash import Game

MOST_STARTS, STARTS_TIMED = 200, 8
# For one band: the numbers held in memory, and the profiles whose payoffs are worked out.
MOST_NUMBERS, MOST_CLEARINGS = 30_000_000, 1_000_000


class TooLargeError(Exception):
    """Not even one profile could be tested against every deviation."""


class BandGame:
    """A profile is one action for each player, as a column."""

    def __init__(self, terms: Terms, periods: Integers, others: Others) -> None:
        offers, buyers, units = terms.offers, terms.buyers, len(terms.units)
        per_unit = max(len(others.chances), offers.levels.shape[1] if terms.prices.varies else 1)
        if len(periods) * units * per_unit > MOST_NUMBERS:
            raise TooLargeError
        self._terms, self._others, self.approximated = terms, others, False
        true, tables = _distinct(terms.prices.over(periods))
        capacities = terms.supplies.over(periods) * offers.admitted(true)[tables]
        present = np.bincount(terms.owners, capacities.max(axis=0)) > 0
        self.counts = np.where(present, offers.counts * offers.share_counts, 1)[others.players]

        signs = np.where(np.arange(units) < buyers, -1.0, 1.0)
        order = np.array([np.lexsort((signs * own, terms.owners)) for own in true])
        asked = np.array([offers.prices(own)[rows] for own, rows in zip(true, order, strict=True)])
        costs = np.take_along_axis(signs * true, order, axis=1)
        self._book = (np.sort(terms.owners), buyers, signs[:, None] * asked, costs)
        # Sorted by the sellers' side first, whose queue is the longer as a rule.
        capacities = np.take_along_axis(capacities, order[tables], axis=1)
        rows, places = _distinct(np.column_stack([tables, capacities[:, ::-1]]))
        tables, capacities = rows[:, 0].astype(np.int64), rows[:, :0:-1].copy()
        moved = np.diff(capacities, axis=0, prepend=np.nan) != 0
        changed = np.logical_or.reduceat(moved, [0, buyers], axis=1)
        changed |= np.diff(tables, prepend=-1)[:, None] != 0
        self._periods = (tables, capacities, np.bincount(places).astype(float), changed)
        sizes = np.bincount(self._book[0], self._periods[2] @ capacities)
        self._noise = (TIE / 100 * np.abs(costs).max() * sizes)[others.players, None]

    def sums(self, profiles: Integers) -> Floats:
        """[traders and then the kernel's totals, profiles]: expected sums over the rounds."""
        terms, others, found = self._terms, self._others, []
        shares = (terms.offers.withheld, terms.offers.share_counts)
        draws, traders = others.actions.shape
        for part in in_parts(profiles, draws * traders):
            actions = others.actions[:, None].repeat(part.shape[1], axis=1)
            actions[:, :, others.players] = part.T
            given = (
                self._book,
                self._periods,
                shares,
                tuple(Rules.of(terms.parameters, len(terms.units))),
            )
            sums = expected_sums(actions.reshape(-1, traders), *given)
            found.append(
                np.einsum("d,dpr->rp", others.chances, sums.reshape(draws, -1, sums.shape[1]))
            )
        self.approximated |= any(own[APPROXIMATED].any() for own in found)
        return np.hstack(found)

    def payoffs(self, profiles: Integers) -> Floats:
        """A profit that is only a rounding error is 0, or it would count as a gain."""
        parts = in_parts(profiles, len(self._terms.traders))
        profits = np.hstack([self.sums(part)[self._others.players] for part in parts])
        return np.where(np.abs(profits) > self._noise, profits, 0.0)

    def equilibria(self, steps: float) -> tuple[Integers, bool]:
        """Those that about so many steps of work find, and whether they are all that exist."""
        starts = self._starts()
        timed = self.sums(starts[:, :STARTS_TIMED])[STEPS].mean() * len(self._others.chances)
        game = Game(self.counts, self.payoffs, min(int(steps / timed), MOST_CLEARINGS))
        if game.is_small:
            return game.all_equilibria(), True
        if not game.affords(1):
            raise TooLargeError
        # Few enough that each can be followed through some rounds of replies.
        return game.equilibria_reached(starts[:, : max(1, game.budget // game.size // 8)]), False

    def _starts(self) -> Integers:
        """Four kinds in turn, so that a search that can afford few still has some of each."""
        offers, players, count = self._terms.offers, self._others.players, MOST_STARTS // 4
        owners, buyers, asked, _ = self._book
        buying, top = (players <= owners[buyers - 1])[:, None], offers.counts[players, None] - 1

        def shading(shares: Floats) -> Integers:
            """A buyer's keenest price is its last, and anyone's keenest markup its first."""
            steps = np.rint(top * shares).astype(np.int64)
            return np.where(buying & ~offers.by_markup[players, None], top - steps, steps)

        # Steps of the golden ratio, so that the first few are already spread out.
        spread = np.append([0.0, 1.0], np.arange(1, count - 1) * (5**0.5 - 1) / 2 % 1)
        prices = np.where(buying, -1, 1) * asked[0, owners.searchsorted(players)]
        targets = np.quantile(prices, np.roll(spread, -2))
        near_one_price = np.array([np.abs(prices - each).argmin(axis=1) for each in targets]).T
        one_alone = shading(np.eye(len(players), count))
        levels = np.stack([shading(spread), near_one_price, one_alone], axis=2)
        at_random = np.random.default_rng(0).integers(self.counts[:, None], size=one_alone.shape)
        starts = np.dstack([levels * offers.share_counts[players, None, None], at_random])
        return starts.reshape(len(players), -1) % self.counts[:, None]


def _distinct(rows: Floats) -> tuple[Floats, Integers]:
    """The distinct rows in order, and each row's place among them."""
    varying = np.ptp(rows, axis=0) > 0
    varying[0] = True
    _, firsts, places = np.unique(rows[:, varying], axis=0, return_index=True, return_inverse=True)
    return rows[firsts], places.ravel()
