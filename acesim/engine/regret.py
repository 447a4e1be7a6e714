"""Regret: what a learner would have gained from its best fixed action, rivals' play unchanged."""

import numpy as np

from acesim.core.arrays import Floats
from acesim.core.choice import TIE
from acesim.core.market import Outcome
from acesim.core.measures import INCOME, Measure
from acesim.core.sums import in_order
from acesim.engine.batch import Batch

MEASURES = (
    Measure(
        "regret",
        "What a learner would have gained from its best fixed action in each band, rivals' play "
        "unchanged; the mean of the learners. Near 0 or below, no fixed action would have done "
        "better",
        unit=INCOME,
    ),
    Measure("largest_regret", "The regret of the learner with the most", unit=INCOME),
)


def gains(batch: Batch, outcome: Outcome) -> Floats:
    """[bands, traders, actions, runs]: how much more each action would have paid in this round."""
    assert outcome.foregone_payoffs is not None
    by_band = np.zeros((batch.market.bands, *outcome.foregone_payoffs.shape))
    np.subtract(outcome.foregone_payoffs, outcome.payoffs[:, None], out=by_band[batch.band])
    return by_band


def regret(batch: Batch, mean_gains: Floats) -> Floats:
    """[traders, runs], from the mean of `gains` over some rounds; NaN but for the players."""
    market = batch.market
    exists = np.arange(mean_gains.shape[2]) < market.action_counts[:, None]
    most = in_order(mean_gains.max(axis=2, where=exists[:, :, None], initial=-np.inf))
    rounding = TIE * np.abs(np.broadcast_arrays(*market.payoff_bounds())).max(axis=0)
    most = np.where(np.abs(most) > rounding.reshape(-1, 1), most, 0.0)
    return np.where(batch.case.players(market)[:, None], most, np.nan)


def of_all_learners(regrets: Floats) -> dict[str, Floats]:
    """The MEASURES, each [runs]."""
    known = ~np.isnan(regrets).all(axis=1)
    own = regrets[known] if known.any() else regrets
    return {"regret": in_order(own) / len(own), "largest_regret": own.max(axis=0)}
