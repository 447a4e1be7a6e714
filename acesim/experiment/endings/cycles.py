"""Tells whether learners' actions go round, from notes taken at several paces."""

import numpy as np

from acesim.core.arrays import Bools, Floats, Integers
from acesim.core.batch import Batch
from acesim.core.case import Case

# Each pace is this many times the one before. Neither has a factor in common with a short cycle.
NOTES, SLOWER = 96, 11
MOST_BANDS = 4  # for which more notes are taken
# A cycle's autocorrelation falls below the first, and then comes back above the second.
TROUGH, PEAK = -0.15, 0.33
# Each turn of fictitious play's cycle is some times as long as the one before. So notes are also
# taken evenly in the logarithm of time, over runs that grow by these factors.
GROWTHS = (30, 300)


def _paces(case: Case, notes: int) -> list[Integers]:
    """The rounds of each series of notes since the last event. The first is round by round."""
    first, last = max(case.last_event, 1), case.rounds
    length = last - first + 1
    ages = (np.geomspace(max(length / growth, 1), length, notes) for growth in GROWTHS)
    growing = [first - 1 + own.round().astype(np.int64) for own in ages]
    if case.period > 1:  # at even steps, following the load would pass for a cycle
        return [np.array([last]), *growing]
    steps, slowest = [1], max(1, length // 2 // notes)
    while steps[-1] < slowest:
        steps.append(min(steps[-1] * SLOWER, slowest))
    even = [np.arange(last, max(first - 1, last - notes * step), -step)[::-1] for step in steps]
    return even + growing


class CycleWatch:
    """Call `note` after `next_round`. Only runs that reach the last round can be asked about."""

    def __init__(self, batch: Batch, learners: Integers, runs: int) -> None:
        self._learners, self._runs = learners, batch.runs[:runs]
        notes = NOTES * min(batch.market.bands, MOST_BANDS)
        self._paces = _paces(batch.case, notes)
        self._rounds = np.unique(np.concatenate(self._paces))
        self._actions = np.zeros((len(self._rounds), len(learners), runs))
        self._bands = np.zeros(len(self._rounds), np.int64)
        self._ahead = enumerate(
            [*self._rounds.tolist(), 0] if runs and batch.market.repeats else [0]
        )
        self._place, self.next_round = next(self._ahead)

    def note(self, batch: Batch, live: int) -> None:
        all_live = live == len(self._runs)
        slots = slice(None) if all_live else self._runs.searchsorted(batch.runs[:live])
        self._actions[self._place][:, slots] = batch.actions[self._learners, :live]
        self._bands[self._place] = batch.band
        self._place, self.next_round = next(self._ahead)

    def goes_round(self, runs: Integers) -> Bools:
        """[at any pace or from round to round, learners, runs]."""
        actions = self._actions[..., self._runs.searchsorted(runs)]
        found = []
        for rounds in self._paces:
            places = self._rounds.searchsorted(rounds)
            # A learner that takes turns between its bands is not going round.
            bands = self._bands[places]
            found.append(_is_periodic(actions[places[bands == np.bincount(bands).argmax()]]))
        return np.array([np.any(found, axis=0), found[0]])


def _is_periodic(series: Floats) -> Bools:
    """Along the first axis."""
    count = len(series)
    spectrum = np.fft.rfft(series - series.mean(axis=0), 2 * count, axis=0)
    covariance = np.fft.irfft(spectrum.real**2 + spectrum.imag**2, axis=0)[:count]
    has_fallen = np.logical_or.accumulate(covariance < TROUGH * covariance[0], axis=0)
    peak = PEAK * max(NOTES / count, 1) ** 0.5  # luck goes further in fewer notes
    return (has_fallen & (covariance > peak * covariance[0])).any(axis=0) & (np.ptp(series, 0) > 0)
