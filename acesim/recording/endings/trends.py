"""The table `trends`: the first runs' measures in their first rounds, and in two late stretches.

The stretches show whether the measures still move, and all rows how far apart runs can lie.
"""

import numpy as np

from acesim.base.arrays import Array, Integers
from acesim.cases.case import Case
from acesim.core.measures import Averages
from acesim.engine.batch import Batch
from acesim.engine.loop import Recorder
from acesim.engine.round import Round
from acesim.recording.endings.sampling import all_of, scattered, window_of
from acesim.recording.keeping import SomeRounds, keep

RUNS, FIRST_ROUNDS = 100, 3
# A stretch is sampled in this share of a run's rounds, within these numbers.
SHARE_SAMPLED, FEWEST_SAMPLED, MOST_SAMPLED = 0.03, 10, 300


def _stretches(case: Case) -> list[Integers]:
    """Some of the last rounds, and as many before them at the same places in a pass."""
    first = max(case.last_event, 1)
    length = case.rounds - first + 1
    lag = min(max(window_of(case), length // 10), length // 2)
    lag = max(lag // case.period, 1) * case.period
    # Every rule moves at first, so the earlier stretch keeps clear of the start.
    span = min(lag, length - lag - length // 4)
    count = min(max(int(SHARE_SAMPLED * case.rounds), FEWEST_SAMPLED), MOST_SAMPLED)
    later = case.rounds - scattered(max(span, 0), count)[::-1]
    return [later - lag, later] if span > 0 else []


class TrendRecorder(Recorder):
    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        case, market = batch.case, batch.market
        self._market, self._runs = market, batch.runs[batch.runs < RUNS]
        first = np.arange(1, min(FIRST_ROUNDS, case.rounds) + 1)
        self._stretches = [*first[:, None], *_stretches(case)]
        self._rounds = all_of(self._stretches)
        self._tallies = np.full((len(self._rounds), len(market.tallies), len(self._runs)), np.nan)
        self._sampled = SomeRounds(self._rounds)

    def record(self, round: Round) -> None:
        with self._sampled.when_due(round) as place:
            keep(round.outcome.tallies, self.slots, self._tallies, place)  # type: ignore[arg-type]

    def table(self) -> dict[str, Array]:
        measures, runs, count = self._market.measures, self._runs, len(self._stretches)
        averages = Averages.of_measures(measures, self._market.tallies, len(runs))
        means = np.empty((count, len(measures), len(runs)))
        for place, rounds in enumerate(self._stretches):
            averages.add(self._tallies[self._rounds.searchsorted(rounds)])
            averages.move_to(means, place)
        values = means.transpose(1, 2, 0).reshape(len(measures), count * len(runs))
        ends = np.tile(np.array([(own[0], own[-1]) for own in self._stretches]), (len(runs), 1))
        keys = {"run": runs.repeat(count), "from_round": ends[:, 0], "to_round": ends[:, 1]}
        return keys | dict(zip((each.name for each in measures), values, strict=True))
