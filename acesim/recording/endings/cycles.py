"""Tells whether learners' actions go round, from notes taken at several paces."""

import numpy as np

from acesim.core.arrays import Bools, Floats, Integers
from acesim.core.case import Case
from acesim.core.kernel import inner_kernel, kernel
from acesim.engine.batch import Batch
from acesim.recording.endings.sampling import all_of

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
    ages = length / np.minimum(GROWTHS, length)[:, None] ** (np.arange(notes)[::-1] / (notes - 1))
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
        self._learners, self._first_run = learners, int(batch.runs[0])
        notes = NOTES * min(batch.market.bands, MOST_BANDS)
        self._paces = _paces(batch.case, notes)
        self._rounds = all_of(self._paces)
        watched = self._rounds.tolist() if runs and batch.market.repeats else []
        self._notes = np.zeros((len(watched), len(learners), runs))
        self._bands: list[int] = []
        self._ahead = iter([*watched, 0])
        self.next_round = next(self._ahead)

    def note(self, batch: Batch) -> None:
        _note(
            batch.actions,
            self._learners,
            batch.runs,
            self._first_run,
            self._notes,
            len(self._bands),
        )
        self._bands.append(batch.band)
        self.next_round = next(self._ahead)

    def goes_round(self, runs: Integers, asked: Bools) -> Bools:
        """[at any pace or from round to round, learners, runs], for those that are `asked`."""
        answers = np.zeros((2, *asked.shape), bool)
        if not self._bands or not asked.any():
            return answers
        learners, places = asked.nonzero()
        columns = learners * self._notes.shape[2] + runs[places] - self._first_run
        actions = self._notes.reshape(len(self._notes), -1).take(columns, axis=1)
        all_bands, found = np.array(self._bands), []
        for rounds in self._paces:
            places = self._rounds.searchsorted(rounds)
            # A learner that takes turns between its bands is not going round.
            bands = all_bands[places]
            found.append(_is_periodic(actions[places[bands == np.bincount(bands).argmax()]]))
        answers[:, asked] = np.any(found, axis=0), found[0]
        return answers


@inner_kernel
def _note(
    actions: Integers, learners: Integers, runs: Integers, first_run: int, notes: Floats, row: int
) -> None:
    for place in range(len(runs)):
        if runs[place] - first_run >= notes.shape[2]:
            break
        for learner in range(len(learners)):
            notes[row, learner, runs[place] - first_run] = actions[learners[learner], place]


@kernel
def _is_periodic(series: Floats) -> Bools:
    """For each column."""
    count, found = len(series), np.zeros(series.shape[1], np.bool_)
    gaps = series - series.sum(axis=0) / count
    peak = PEAK * max(NOTES / count, 1.0) ** 0.5  # luck goes further in fewer notes
    variance, covariance = np.zeros(len(found)), np.zeros(len(found))
    has_fallen = np.zeros(len(found), np.bool_)
    for lag in range(count):
        covariance[:] = 0.0
        for note in range(count - lag):
            for column in range(len(found)):
                covariance[column] += gaps[note, column] * gaps[note + lag, column]
        variance = variance if lag else covariance.copy()
        for column in range(len(found)):
            found[column] |= has_fallen[column] and covariance[column] > peak * variance[column]
            has_fallen[column] |= covariance[column] < TROUGH * variance[column]
    return found
