"""What the traders that are not players do, as a short list of draws."""

from collections.abc import Mapping

import numpy as np

from acesim.base.arrays import Floats
from acesim.markets.profiles import all_profiles, count_of

MOST_DRAWS = 200


class Others:
    """The traders that keep to their rules, from each one's chance of each action.

    Attributes:
        actions: [draws, traders]: every combination that they may play, or a fixed sample.
        chances: of each draw.
    """

    def __init__(self, strategies: Mapping[int, Floats], traders: int) -> None:
        self.players = np.setdiff1d(np.arange(traders), list(strategies))
        played = {trader: np.flatnonzero(own) for trader, own in strategies.items()}
        mixing = [trader for trader, own in played.items() if len(own) > 1]
        counts = np.array([1, *(len(played[trader]) for trader in mixing)])
        self.sampled = count_of(counts) > MOST_DRAWS
        draws = MOST_DRAWS if self.sampled else int(counts.prod())
        self.actions = np.zeros((draws, traders), np.int64)
        self.actions[:, list(played)] = [own[0] for own in played.values()]
        self.chances = np.full(draws, 1 / draws if self.sampled else 1.0)
        if self.sampled:  # a Latin hypercube, in which each trader's own frequencies are right
            order, middles = np.random.default_rng(0), (np.arange(draws) + 0.5) / draws
            for trader in mixing:
                actions = strategies[trader].cumsum().searchsorted(middles)
                self.actions[:, trader] = order.permutation(actions)
        else:
            for trader, places in zip(mixing, all_profiles(counts)[1:], strict=True):
                self.actions[:, trader] = played[trader][places]
                self.chances *= strategies[trader][self.actions[:, trader]]
