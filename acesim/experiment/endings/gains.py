"""The table `gains`: what some learners in the first runs could still gain."""

from collections import deque

import numpy as np

from acesim.core.arrays import Array, Bools, Floats, Integers
from acesim.core.batch import Batch
from acesim.core.market import Outcome
from acesim.experiment.endings import deviations
from acesim.experiment.endings.cycles import CycleWatch
from acesim.experiment.endings.sampling import sample_of, scattered

# A deviation is one action for each band; for each band and state; or in place of each action.
GAINS = ("gain_by_band", "gain_by_state", "gain_by_action")
# The squared standard error of each, from the luck of which rounds were tested.
VARIANCES = tuple(f"variance_of_{name}" for name in GAINS)
SCORES = (*GAINS, "steady_gain", "gain_with_foresight", "payoff_size", "stakes", *VARIANCES)
COLUMNS = (*SCORES, "cycles", "cycles_quickly")
# A learner is steady where it plays one action in this share of a band's or state's rounds.
STEADY = 0.75
ROUNDING = 1e-9


def no_gains() -> dict[str, Array]:
    whole = np.empty(0, np.int64)
    return {"run": whole, "trader": whole} | dict.fromkeys(COLUMNS, np.empty(0))


class GainRecorder:
    """For a case that has learners. Give `before_clearing` to the loop as its override."""

    def __init__(self, batch: Batch) -> None:
        self._sample = sample = sample_of(batch)
        self._live = int((batch.runs < sample.runs).sum())
        self._cycles = CycleWatch(batch, sample.learners, self._live)
        self._tested: deque[tuple[int, Integers, deviations.Deviations]] = deque()
        self._parts = [no_gains()]
        # The same places in every window, counted back from the cap.
        self._places = set(scattered(sample.window, sample.rounds).tolist())
        self._last_round = batch.case.rounds
        self._first_round = 1 if batch.may_stop else self._last_round - sample.window + 1

    def _is_due(self, batch: Batch) -> bool:
        """For the round that is next to be cleared."""
        round, window = batch.rounds_played + 1, self._sample.window
        if not self._first_round <= round <= self._last_round or not self._live:
            return False
        is_in_place = (self._last_round - round) % window in self._places
        return is_in_place and batch.may_end_by(round + window - 1)

    def _keep(self, batch: Batch, found: deviations.Deviations) -> None:
        round = batch.rounds_played + 1
        self._tested.append((round, batch.runs[: self._live], found))
        while self._tested[0][0] <= round - self._sample.window - 1:
            self._tested.popleft()

    def before_clearing(self, batch: Batch, chosen: Integers) -> None:
        if not self._sample.horizon and self._is_due(batch):
            self._keep(batch, deviations.in_the_round(batch, chosen, self._live, self._sample))

    def record(self, batch: Batch, outcome: Outcome) -> None:
        if batch.rounds_played == self._cycles.next_round:
            self._cycles.note(batch, self._live)
        if self._sample.horizon and self._is_due(batch):
            self._keep(batch, deviations.played_out(batch, self._live, self._sample))

    def close(self, batch: Batch, ending: Bools) -> None:
        runs = batch.runs[: self._live][ending[: self._live]]
        if not len(runs):
            return
        self._live -= len(runs)
        last, learners = batch.rounds_played, self._sample.learners
        tested = [own for own in self._tested if last - self._sample.window < own[0] <= last]
        values = np.full((len(COLUMNS), len(learners), len(runs)), np.nan)
        if len(tested) > 1:
            places = [live.searchsorted(runs) for _, live, _ in tested]
            fields = zip(*(found[:-1] for *_, found in tested), strict=True)
            arrays = [[a[..., at] for a, at in zip(own, places, strict=True)] for own in fields]
            bands, order = np.array([found.band for *_, found in tested]), np.arange(len(tested))
            # Within one pass, the halves would differ in their season.
            by_turns = 2 * batch.case.period > self._sample.window
            later = order % 2 == 1 if by_turns else 2 * order >= len(order)
            values[:-2] = _scored(*map(np.array, arrays), bands, later)  # type: ignore[call-arg]
            values[-2:] = self._cycles.goes_round(runs) if last == self._last_round else False
        keys = {"run": runs.repeat(len(learners)), "trader": np.tile(learners, len(runs))}
        self._parts.append(keys | dict(zip(COLUMNS, (v.T.ravel() for v in values), strict=True)))

    def table(self) -> dict[str, Array]:
        joined = {key: np.concatenate([part[key] for part in self._parts]) for key in no_gains()}
        order = joined["run"].argsort(kind="stable")
        return {key: column[order] for key, column in joined.items()}


def _scored(
    gains: Floats,
    payoffs: Floats,
    actions: Integers,
    states: Integers,
    bands: Integers,
    later: Bools,
) -> Floats:
    """[SCORES, learners, runs], from arrays whose first axis is the rounds tested."""
    rounds, shape = len(bands), payoffs.shape[1:]
    # From here on there is a row for each learner, run and round, in that order.
    gains = np.ascontiguousarray(gains.transpose(1, 3, 0, 2)).reshape(-1, gains.shape[2])
    payoffs = np.moveaxis(payoffs, 0, -1).ravel()
    actions, states = (np.moveaxis(own, 0, -1).ravel() for own in (actions, states))
    gains[np.abs(gains) <= ROUNDING * np.abs(payoffs)[:, None]] = 0.0
    lanes, later = np.arange(len(gains)) // rounds, np.resize(later, len(gains))
    by_band = _split(lanes, np.resize(bands, len(gains)))
    by_state = _split(by_band, states) if states.any() else by_band
    by_action = _split(by_state, actions)
    steady = np.bincount(by_action)[by_action] >= STEADY * np.bincount(by_state)[by_state]
    scores = [_out_of_sample(gains, groups, later) for groups in (by_band, by_action)]
    scores.insert(1, scores[0] if by_state is by_band else _out_of_sample(gains, by_state, later))
    most = gains.max(axis=1)
    rows = [*scores, scores[2] * steady, most, np.abs(payoffs), most - gains.mean(axis=1)]
    by_round = np.reshape(rows, (len(rows), *shape, rounds))
    # Twice the usual, since each half is used both to choose and to score.
    variances = 2 * by_round[: len(GAINS)].var(axis=-1, ddof=1) / rounds
    return np.vstack([by_round.mean(axis=-1), variances])


def _split(groups: Integers, by: Integers) -> Integers:
    """Numbers the groups afresh, so that their rows agree in `by` as well."""
    codes = np.unique(by, return_inverse=True)[1] if np.ptp(by) > 2**20 else by - by.min()
    return np.unique(groups * (codes.max() + 1) + codes, return_inverse=True)[1]


def _out_of_sample(gains: Floats, groups: Integers, later: Bools) -> Floats:
    """Each row's gain from the deviation that did best in its group's other half of the rounds.

    Chosen and scored on the same rounds, luck would count as gain.
    """
    from scipy.sparse import csr_array  # slow to import

    rows, halves = np.arange(len(gains)), 2 * groups + later
    shape = (2 * groups.max() + 2, len(rows))
    totals = csr_array((np.ones(len(rows)), (halves, rows)), shape) @ gains
    best = totals.argmax(axis=1)
    pays = totals[np.arange(len(totals)), best] > 0
    return gains[rows, best[halves ^ 1]] * pays[halves ^ 1]
