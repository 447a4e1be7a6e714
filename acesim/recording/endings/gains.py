"""The table `gains`: what some learners in the first runs could still gain."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from acesim.core.arrays import Array, Bools, Floats, Integers
from acesim.core.kernel import kernel
from acesim.core.market import Outcome
from acesim.engine.batch import Batch
from acesim.recording.endings import deviations
from acesim.recording.endings.cycles import CycleWatch
from acesim.recording.endings.sampling import sample_of, scattered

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
        self._last_round = last = batch.case.rounds
        # The same places in every window, counted back from the cap.
        earliest = last % sample.window if batch.may_stop else last
        places = scattered(sample.window, sample.rounds)[::-1].tolist()
        ends = range(earliest, last + 1, sample.window) if self._live else ()
        first = 2 if sample.horizon else 1  # a deviation is played out from the round before
        self._tests = (end - place for end in ends for place in places if end - place >= first)
        self._before_a_test = next(self._tests, 0) - 1
        self._move_on(batch)

    def _move_on(self, batch: Batch) -> None:
        self.next_round = self._cycles.next_round
        if self._sample.horizon and self._before_a_test > batch.rounds_played:
            self.next_round = min(self.next_round or self._before_a_test, self._before_a_test)

    def _is_due(self, batch: Batch) -> bool:
        """For the test of the round that is next to be cleared. It also moves on to the next."""
        self._before_a_test = next(self._tests, 0) - 1 if self._live else -1
        return bool(self._live) and batch.may_end_by(batch.rounds_played + self._sample.window)

    def _test(self, batch: Batch, test: Callable[..., deviations.Deviations], *given: Any) -> None:
        try:
            found = test(batch, *given, self._live, self._sample)
        except Exception:
            # A user's code that cannot be copied or asked still plays; its ending is unknown.
            if all(kind.is_built_in() for kind in batch.case.kinds):
                raise
            self._tested.clear()
            self._before_a_test = -1
            return
        round = batch.rounds_played + 1
        self._tested.append((round, batch.runs[: self._live], found))
        while self._tested[0][0] <= round - self._sample.window - 1:
            self._tested.popleft()

    def before_clearing(self, batch: Batch, chosen: Integers) -> None:
        if batch.rounds_played != self._before_a_test:
            return
        if not self._sample.horizon and self._is_due(batch):
            self._test(batch, deviations.in_the_round, chosen)

    def record(self, batch: Batch, outcome: Outcome) -> None:
        round = batch.rounds_played
        if round == self._cycles.next_round:
            self._cycles.note(batch)
        if round == self._before_a_test and self._sample.horizon and self._is_due(batch):
            self._test(batch, deviations.played_out)
        self._move_on(batch)

    def close(self, batch: Batch, ending: Bools) -> None:
        runs = batch.runs[: self._live][ending[: self._live]]
        if not len(runs):
            return
        self._live -= len(runs)
        last, learners = batch.rounds_played, self._sample.learners
        tested = [own for own in self._tested if last - self._sample.window < own[0] <= last]
        values = np.full((len(COLUMNS), len(learners), len(runs)), np.nan)
        if len(tested) > 1:
            places: list[Any] = [
                slice(None) if len(live) == len(runs) else live.searchsorted(runs)
                for _, live, _ in tested
            ]
            fields = zip(*(found[:-1] for *_, found in tested), strict=True)
            arrays = [[a[..., at] for a, at in zip(own, places, strict=True)] for own in fields]
            bands, order = np.array([found.band for *_, found in tested]), np.arange(len(tested))
            # Within one pass, the halves would differ in their season.
            by_turns = 2 * batch.case.period > self._sample.window
            later = order % 2 == 1 if by_turns else 2 * order >= len(order)
            values[:-2] = _scored(*map(np.array, arrays), bands, later)  # type: ignore[call-arg]
            if self._sample.horizon:  # a whole strategy is at stake, and not one round's action
                values[SCORES.index("stakes")] = self._sample.payoff_ranges[:, None]
            could_gain = values[SCORES.index("gain_with_foresight")] > 0
            values[-2:] = self._cycles.goes_round(runs, could_gain & (last == self._last_round))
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
    payoffs = payoffs.transpose(1, 2, 0).ravel()
    actions, states = (own.transpose(1, 2, 0).ravel() for own in (actions, states))
    most, mean = _without_rounding(gains, payoffs)
    lanes, round = np.divmod(np.arange(len(gains)), rounds)
    by_band, later = lanes * (bands.max() + 1) + bands[round], later[round]
    by_state = _split(by_band, states) if states.any() else by_band
    by_action = _split(by_state, actions)
    steady = np.bincount(by_action)[by_action] >= STEADY * np.bincount(by_state)[by_state]
    scores = [_out_of_sample(gains, groups, later) for groups in (by_band, by_action)]
    scores.insert(1, scores[0] if by_state is by_band else _out_of_sample(gains, by_state, later))
    rows = [*scores, scores[2] * steady, most, np.abs(payoffs), most - mean]
    by_round = np.reshape(rows, (len(rows), *shape, rounds))
    # Twice the usual, since each half is used both to choose and to score.
    variances = 2 * by_round[: len(GAINS)].var(axis=-1, ddof=1) / rounds
    return np.vstack([by_round.mean(axis=-1), variances])


def _split(groups: Integers, by: Integers) -> Integers:
    """Numbers the groups afresh, so that their rows agree in `by` as well."""
    order = np.lexsort((by, groups))
    groups, by, numbers = groups[order], by[order], np.zeros(len(order), np.int64)
    numbers[order[1:]] = ((groups[1:] != groups[:-1]) | (by[1:] != by[:-1])).cumsum()
    return numbers


@kernel
def _without_rounding(gains: Floats, payoffs: Floats) -> tuple[Floats, Floats]:
    """Sets to 0 the gains that are errors of rounding. Returns each row's largest and its mean."""
    most, total = np.full(len(gains), -np.inf), np.zeros(len(gains))
    for row in range(len(gains)):
        for action in range(gains.shape[1]):
            if abs(gains[row, action]) <= ROUNDING * abs(payoffs[row]):
                gains[row, action] = 0.0
            most[row] = max(most[row], gains[row, action])
            total[row] += gains[row, action]
    return most, total / gains.shape[1]


@kernel
def _out_of_sample(gains: Floats, groups: Integers, later: Bools) -> Floats:
    """Each row's gain from the deviation that did best in its group's other half of the rounds.

    Chosen and scored on the same rounds, luck would count as gain.
    """
    totals = np.zeros((groups.max() + 1, 2, gains.shape[1]))
    for row in range(len(gains)):
        total = totals[groups[row], 1 if later[row] else 0]
        for action in range(len(total)):
            total[action] += gains[row, action]
    best, scores = np.full(totals.shape[:2], -1), np.zeros(len(gains))
    for group in range(len(totals)):
        for half in range(2):
            most = 0.0  # it deviates only if that paid
            for action in range(totals.shape[2]):
                if totals[group, half, action] > most:
                    best[group, half], most = action, totals[group, half, action]
    for row in range(len(gains)):
        chosen = best[groups[row], 0 if later[row] else 1]
        scores[row] = gains[row, chosen] if chosen >= 0 else 0.0
    return scores
