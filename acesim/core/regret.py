"""Regret: what a trader would have gained from its best fixed action, rivals' play unchanged."""

import numpy as np

from acesim.core.arrays import Floats
from acesim.core.choice import TIE
from acesim.core.market import Market, Outcome
from acesim.core.measures import INCOME, Measure
from acesim.core.sums import in_order

MEASURES = (
    Measure(
        "regret",
        "What a trader would have gained from its best fixed action, rivals' play unchanged; "
        "the mean of the traders. Near 0 or below, no fixed action would have done better",
        unit=INCOME,
    ),
    Measure("largest_regret", "The regret of the trader with the most", unit=INCOME),
)


def gains(outcome: Outcome) -> Floats:
    """[traders, actions, runs]: how much more each action would have paid in this round."""
    assert outcome.foregone_payoffs is not None
    return outcome.foregone_payoffs - outcome.payoffs[:, None]


def regret(mean_gains: Floats, market: Market) -> Floats:
    """[traders, runs], from the mean of `gains` over some rounds."""
    exists = np.arange(mean_gains.shape[1]) < market.action_counts[:, None]
    most = mean_gains.max(axis=1, where=exists[:, :, None], initial=-np.inf)
    rounding = TIE * np.abs(np.broadcast_arrays(*market.payoff_bounds())).max(axis=0)
    return np.where(np.abs(most) > rounding.reshape(-1, 1), most, 0.0)


def of_all_traders(regrets: Floats) -> dict[str, Floats]:
    """The MEASURES, each [runs]."""
    mean = in_order(regrets) / len(regrets)
    return {"regret": mean, "largest_regret": regrets.max(axis=0)}
