"""The odds with which a trader plays, which may not be those of its next move.

Fictitious play in matching pennies is always sure of its next move, yet plays heads half the time.
"""

from typing import NamedTuple

import numpy as np

from acesim.base.arrays import Bools, Floats, Integers
from acesim.plots.run import RunView

NEXT_ROUND, ALL_ROUNDS, LATEST_ROUNDS = "the next round", "all rounds", "the latest rounds"
RECENT = 60  # recorded rounds: whole turns of any cycle of up to 6
# An action is unlikely below this share of the likeliest one's chance.
UNLIKELY = 0.1
# Play belies the chances if unlikely actions have this much more than their share of it.
EXCESS = 0.12
SURE, LEAST_TURNS = 0.8, 4
# Exploration seldom gives a spell of this many rounds. A long run is cut into longer ones.
SPELL, MOST_SPELLS = 10, 100


class Odds(NamedTuple):
    shares: Floats
    span: str  # the rounds that they are of


def odds_of(run: RunView, trader: int) -> Odds:
    """Its rule's chances for the next round; or its shares of play, if those tell more."""
    given, recent = run.probabilities[trader], run.path.actions[-RECENT:, trader]

    def shares(actions: Integers) -> Floats:
        counts = np.bincount(actions, minlength=run.market.action_counts[trader])
        return counts / max(len(actions), 1)

    if given is None:
        return Odds(shares(recent), LATEST_ROUNDS)
    # Chances that are for one band or draw cannot be set against the play in all of them.
    if len(recent) < 2 or run.sees_draws or len(run.market.context_shares) > 1:
        return Odds(given, NEXT_ROUND)
    unlikely = given < UNLIKELY * given.max()
    expected, strays = given[unlikely].sum(), unlikely[recent]
    # In both halves, or else the learner may just have settled.
    is_belied = min(half.mean() for half in np.array_split(strays, 2)) > expected + EXCESS
    if is_belied and (strays[1:] > strays[:-1]).sum() >= LEAST_TURNS:
        return Odds(shares(recent), LATEST_ROUNDS)
    played = (run.path if run.path_is_whole else run.whole).actions[:, trader]
    strays = unlikely[played]
    is_sure = given.max() >= SURE or not expected
    # Not the later half alone: in Shapley's game one spell can outlast all those before it.
    if strays[len(strays) // 4 :].mean() > expected + EXCESS:
        values = run.action_values(trader)
        # With several states a cycle is quick, and a slow change is one of policy.
        has_states = values is not None and len(values) > 1
        has_come_back = is_sure and _has_come_back(strays, expected > 0 or values is not None)
        if not has_states and (has_come_back or run.cannot_rest):
            return Odds(shares(played), ALL_ROUNDS)
    return Odds(given, NEXT_ROUND)


def _has_come_back(strays: Bools, explores: bool) -> bool:
    """Whether it has held its present choice before, and left it.

    A rule that explores strays by chance, so it must have done so twice, for a spell each time.
    """
    length = max(SPELL, len(strays) // MOST_SPELLS) if explores else 1
    shares = strays[len(strays) % length :].reshape(-1, length).mean(axis=1)
    is_away = shares[np.abs(shares - 0.5) > 0.3] > 0.5
    return bool((is_away[1:] > is_away[:-1]).sum() > explores)
