"""Clears offers: queues them, matches them and settles the trades."""

import numpy as np

from acesim.core.arrays import Bools, Floats, Integers
from acesim.markets.double_auction import clearing, walking
from acesim.markets.double_auction.clearing import DETAILS, OFFER, TOTALS, TURNOVER
from acesim.markets.double_auction.foregone import foregone_profits

# Up to this many pairs of traders, comparing them all beats sorting.
MOST_PAIRS = 300


def residue_of(units: int) -> float:
    """A sum of n capacities is off by at most n roundings; the rest allows for typed thirds."""
    return (units + 64) * 2.0**-52


def _distinct_rows(prices: Floats) -> tuple[Integers, Floats]:
    """Each row's place among the distinct rows, and those rows."""
    places: dict[bytes, int] = {}
    rows = np.array([places.setdefault(row.tobytes(), len(places)) for row in prices])
    return rows, prices[np.unique(rows, return_index=True)[1]]


def no_draws(actions: Integers) -> Floats:
    draws = np.zeros(actions.shape)
    draws.flags.writeable = False  # as real draws are, which saves compiling twice
    return draws


class OrderBook:
    """Clears any choice from a table of prices, [traders, offers], whose buyers come first.

    Each trader is one unit. `capacities` may be changed in place between rounds.
    """

    def __init__(
        self,
        prices: Floats,
        capacities: Floats,
        true_prices: Floats,
        buyers: int,
        *,
        uniform: bool,
        k: float,
        pro_rata: bool,
    ) -> None:
        traders = len(prices)
        self.pairwise = traders * (traders - 1) // 2 <= MOST_PAIRS
        self.pro_rata = pro_rata
        self._uniform = uniform
        self._terms = (capacities, true_prices, buyers, float(k))
        self._residue = residue_of(traders)

        # Traders with the same offers share a row of the table, so that copies cost no cache.
        bid_rows, bids = _distinct_rows(prices[:buyers])
        ask_rows, asks = _distinct_rows(prices[buyers:])
        rows = np.append(bid_rows, ask_rows + len(bids))

        # A priority is one integer: from the top, the offer's rank (bids before asks, best first),
        # a random number to break ties, and the trader's index. One sort then forms both queues.
        bid_ranks = np.unique(-bids, return_inverse=True)[1].reshape(bids.shape)
        ask_ranks = np.unique(asks, return_inverse=True)[1].reshape(asks.shape)
        ranks = np.concatenate([bid_ranks, ask_ranks + bid_ranks.max() + 1]).astype(np.int64)
        self._index_bits = traders.bit_length()
        tie_bits = min(32, 63 - self._index_bits - int(ranks.max()).bit_length())
        self._masks: tuple[int, int] = (
            2**self._index_bits - 1,
            2 ** (tie_bits + self._index_bits) - 1,
        )
        self._tie_range = 0.0 if pro_rata else 2.0**tie_bits
        table = np.empty(ranks.shape, OFFER)
        table["price"] = np.concatenate([bids, asks])
        table["rank"] = ranks << (tie_bits + self._index_bits)
        self._table = (table, rows)
        best_offers = np.append(prices[:buyers].max(axis=1), prices[buyers:].min(axis=1))
        self._pairwise_terms = (
            *(*self._table, self._tie_range, self._index_bits, best_offers),
            *(*self._terms, pro_rata, uniform, self._residue),
        )

    def clear(
        self, actions: Integers, draws: Floats | None = None, spare: int = 0
    ) -> tuple[Floats, Floats]:
        """Clear [traders, runs] actions. Uniform `draws` of that shape break random ties.

        Returns [DETAILS, traders, runs], and [TOTALS and then `spare` empty rows, runs].
        """
        traders, runs = actions.shape
        draws = no_draws(actions) if draws is None else draws
        details = np.empty((len(DETAILS), traders, runs))
        totals = np.empty((len(TOTALS) + spare, runs))
        if self.pairwise:
            clearing.clear_pairwise(actions, draws, details, totals, *self._pairwise_terms)
        else:
            self._clear_sorted(actions, draws, details, totals)
        return details, totals

    def foregone(self, actions: Integers, draws: Floats | None, wanted: Bools | bool) -> Floats:
        """[traders, offers, runs]: each offer's profit against the others' actions.

        Only the rows of the traders that are `wanted` need be right.
        """
        offers = np.empty(actions.shape)
        queues = self._queues(actions, no_draws(actions) if draws is None else draws, offers)
        layout = (*self._table, *self._masks)
        terms = (*layout, *self._terms, self.pro_rata, self._uniform, self._residue)
        return foregone_profits(queues, offers.T.copy(), *terms)

    def _queues(self, actions: Integers, draws: Floats, offers: Floats) -> Integers:
        """The sorted priorities, as [runs, traders]. It also fills `offers`."""
        bits, queues = self._index_bits, np.empty(actions.shape[::-1], np.int64)
        clearing.look_up(actions, *self._table, draws, self._tie_range, bits, offers, queues.T)
        queues.sort()
        return queues

    def _clear_sorted(
        self, actions: Integers, draws: Floats, details: Floats, totals: Floats
    ) -> None:
        queues = self._queues(actions, draws, details[0])
        # Matching works run by run. It borrows the rows of `details` that are filled last, because
        # a large market is limited by the memory that it touches.
        offers, quantities = details[1].reshape(queues.shape), details[2].reshape(queues.shape)
        profits = np.empty(queues.shape)
        walking.transpose(details[0], offers)
        terms = (*self._terms, self.pro_rata, self._residue)
        walking.match_sorted(
            queues, self._masks[0], offers, *terms, quantities, profits, totals[TURNOVER]
        )
        walking.transpose(quantities, details[1])
        walking.transpose(profits, details[2])
        clearing.settle(details, *self._terms, self._uniform, self._residue, totals)
