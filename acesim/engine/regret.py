"""Regret: what a learner would have gained from its best fixed action, rivals' play unchanged."""

import numpy as np

from acesim.base.arrays import Floats, Integers
from acesim.core.measures import INCOME, Measure
from acesim.engine.batch import Batch
from acesim.engine.round import Round
from acesim.kernels.choice import TIE
from acesim.kernels.steps import step
from acesim.kernels.sums import in_order

MEASURES = (
    Measure(
        "regret",
        "What a learner would have gained from its best fixed action in each situation that it "
        "tells apart, all else unchanged; the mean of the learners. Near 0 or below, no fixed "
        "action would have done better",
        unit=INCOME,
    ),
    Measure("largest_regret", "The regret of the learner with the most", unit=INCOME),
)


@step
def _subtract(foregone: Floats, payoffs: Floats, contexts: Integers, gains: Floats) -> None:
    for context, trader, action in np.ndindex(gains.shape[:3]):
        for run in range(gains.shape[3]):
            gain = foregone[trader, action, run] - payoffs[trader, run]
            gains[context, trader, action, run] = gain if contexts[trader, run] == context else 0.0


def gains(round: Round) -> Floats:
    """[contexts, traders, actions, runs]: how much more each action would have paid."""
    found = np.empty((len(round.in_use), *round.foregone.shape))
    _subtract(round.foregone, round.outcome.payoffs, round.contexts, found)
    return found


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
