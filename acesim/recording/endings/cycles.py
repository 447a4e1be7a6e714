"""Tells whether learners' actions go round, from notes taken at several paces."""

import numpy as np

from acesim.base.arrays import Bools, Floats, Integers
from acesim.cases.case import Case
from acesim.engine.batch import Batch
from acesim.engine.loop import Recorder
from acesim.engine.round import Round
from acesim.kernels.steps import step
from acesim.recording.endings.sampling import all_of
from acesim.recording.keeping import SomeRounds, keep

# Each pace is this many times the one before. Neither has a factor in common with a short cycle.
NOTES, SLOWER = 96, 11
MOST_CONTEXTS = 4  # for which more notes are taken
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


class CycleWatch(Recorder):
    """Of the first so many `runs`. Only those that reach the last round can be asked about."""

    def __init__(self, batch: Batch, learners: Integers, runs: int) -> None:
        super().__init__(batch)
        contexts = len(batch.market.context_shares)
        self._learners, self._paces = (
            learners,
            _paces(batch.case, NOTES * min(contexts, MOST_CONTEXTS)),
        )
        self._rounds = all_of(self._paces)
        shape = (len(self._rounds) * batch.market.repeats, len(learners), runs)
        self._notes = np.zeros(shape, np.int64)
        self._contexts = np.zeros(shape, np.int64) if contexts > 1 else None
        self._noted = SomeRounds(self._rounds)

    def record(self, round: Round) -> None:
        if self._notes.size:
            with self._noted.when_due(round) as place:
                keep(round.actions, self.slots, self._notes, place, self._learners)
                if self._contexts is not None:
                    keep(round.contexts, self.slots, self._contexts, place, self._learners)

    def goes_round(self, slots: Integers, asked: Bools) -> Bools:
        """[at any pace or from round to round, learners, slots], for those that are `asked`."""
        answers = np.zeros((2, *asked.shape), bool)
        if not self._notes.size or not asked.any():
            return answers
        learners, places = asked.nonzero()
        actions = self._notes[:, learners, slots[places]]
        contexts = None if self._contexts is None else self._contexts[:, learners, slots[places]]
        found = [_cycles(actions, contexts, self._rounds.searchsorted(own)) for own in self._paces]
        answers[:, asked] = np.any(found, axis=0), found[0]
        return answers


def _cycles(actions: Integers, contexts: Integers | None, rows: Integers) -> Bools:
    """In each column's commonest context: one that takes turns between them is not going round."""
    if contexts is None:
        return _is_periodic(actions[rows])
    found = np.zeros(actions.shape[1], bool)
    courses, kinds = np.unique(contexts[rows].T, axis=0, return_inverse=True)
    for kind, own in enumerate(courses):
        columns = kinds.ravel() == kind
        found[columns] = _cycles(actions[:, columns], None, rows[own == np.bincount(own).argmax()])
    return found


def _is_periodic(series: Integers) -> Bools:
    """For each column."""
    found, room = np.zeros((2, series.shape[1]), bool), np.empty((2, series.shape[1]))
    peak = PEAK * max(NOTES / len(series), 1.0) ** 0.5  # luck goes further in fewer notes
    _follow_lags(np.ascontiguousarray(series - series.sum(axis=0) / len(series)), peak, room, found)
    return found[0]


@step
def _follow_lags(gaps: Floats, peak: float, room: Floats, found: Bools) -> None:
    variance, covariance, has_returned, has_fallen = room[0], room[1], found[0], found[1]
    for lag in range(len(gaps)):
        covariance[:] = 0.0
        for note in range(len(gaps) - lag):
            for column in range(len(variance)):
                covariance[column] += gaps[note, column] * gaps[note + lag, column]
        for column, own in enumerate(covariance):
            variance[column] = variance[column] if lag else own
            has_returned[column] |= has_fallen[column] and own > peak * variance[column]
            has_fallen[column] |= own < TROUGH * variance[column]
