"""The table `gains`: what some learners in the first runs could still gain."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from acesim.base.arrays import Array, Bools, Floats, Integers
from acesim.base.registry import is_built_in
from acesim.engine.batch import Batch
from acesim.engine.loop import Recorder
from acesim.engine.round import Round
from acesim.engine.stability import Stability
from acesim.kernels.steps import NEVER, Program, cell, in_python, step, tracing, when
from acesim.recording.endings import deviations
from acesim.recording.endings.cycles import CycleWatch
from acesim.recording.endings.sampling import sample_of, scattered
from acesim.recording.keeping import keep

# A deviation is one action for each context, for each context and state, or for each action.
GAINS = ("gain_by_band", "gain_by_state", "gain_by_action")
# The squared standard error of each, from the luck of which rounds were tested.
VARIANCES = tuple(f"variance_of_{name}" for name in GAINS)
SCORES = (*GAINS, "steady_gain", "gain_with_foresight", "payoff_size", "stakes", *VARIANCES)
COLUMNS = (*SCORES, "cycles", "cycles_quickly")
# A learner is steady where it plays one action in this share of a context's or state's rounds.
STEADY = 0.75
ROUNDING = 1e-9


def no_gains() -> dict[str, Array]:
    whole = np.empty(0, np.int64)
    return {"run": whole, "trader": whole} | dict.fromkeys(COLUMNS, np.empty(0))


@step
def _next_test(
    ends: Any, places: Integers, count: Integers, tested: Integers, due: Integers
) -> None:
    """Note the round just tested. Tests are at the same `places` before the end of every window."""
    first_end, window, lead = ends
    tested[count[0] % len(tested)] = due[0] + lead
    count[0] += 1
    due[0] = first_end + count[0] // len(places) * window - places[count[0] % len(places)] - lead


class GainRecorder(Recorder):
    """For a case that has learners. It keeps the latest window's tests in rings."""

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        self._batch, self._parts, case = batch, [no_gains()], batch.case
        self._sample = sample = sample_of(batch)
        self._runs = int((batch.runs < sample.runs).sum())
        self.cycles = CycleWatch(batch, sample.learners, self._runs)
        self._places = scattered(sample.window, sample.rounds)[::-1].copy()
        kept = len(self._places) + 1  # a run may end just after a test of the next round
        shape = (kept, len(sample.learners), self._runs)
        gains = np.zeros((kept, *sample.tried.shape, self._runs))
        self._kept = deviations.Deviations(gains, np.zeros(shape), *np.zeros((3, *shape), np.int64))
        # Windows are counted back from the cap. A deviation is played out from the round before.
        first_end = case.rounds % sample.window if case.stop_when_stable else case.rounds
        self._ends = first_end, sample.window, int(sample.horizon > 0)
        rounds = (
            first_end + np.array([[0], [sample.window], [2 * sample.window]]) - self._places
        ).ravel()
        skipped = int((rounds <= self._ends[2]).sum())
        self._count, self._due = cell(skipped), cell(rounds[skipped] - self._ends[2])
        self._tested = np.full(kept, -NEVER)

    @property
    def _live(self) -> int:
        return int(self.slots.searchsorted(self._runs))

    def choose(self, round: Round) -> None:
        if self._live and not self._sample.horizon:
            with when(round.now, self._due), self._forgiving():
                self._keep(self._kept.states, deviations.states_told_apart(self._batch), True)

    def act(self, round: Round) -> None:
        if self._live and not self._sample.horizon:
            with when(round.now, self._due), self._forgiving():
                gains, payoffs = deviations.in_the_round(round, self._live, self._sample)
                self._keep(self._kept.gains, gains)
                self._keep(self._kept.payoffs, payoffs)
                self._keep(self._kept.actions, round.proposals, True)
                self._keep(self._kept.contexts, round.contexts, True)
                _next_test(self._ends, self._places, self._count, self._tested, self._due)

    def record(self, round: Round) -> None:
        if self._live and self._sample.horizon:
            with when(round.now, self._due), self._forgiving():
                in_python(self._play_out)
                _next_test(self._ends, self._places, self._count, self._tested, self._due)

    def _keep(self, ring: Array, values: Array, of_all_traders: bool = False) -> None:
        rows = self._sample.learners if of_all_traders else None
        keep(values, self.slots, ring, self._count.reshape(()), rows)

    def _play_out(self) -> None:
        """Only in the runs that may end within a window."""
        batch, ends = self._batch, np.full(self._live, self._batch.case.rounds)
        for stability in batch.find(Stability):
            ends = np.minimum(ends, stability.earliest_ends()[: len(ends)])
        places = np.flatnonzero(ends - self._sample.window <= batch.rounds_played)
        if len(places) and batch.rounds_played < batch.case.rounds:
            found = deviations.played_out(batch, places, self._sample)
            for ring, values in zip(self._kept, found, strict=True):
                ring[self._count.item() % len(ring)][..., self.slots[places]] = values

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        """A user's code that cannot be copied or asked still plays; its ending is unknown."""
        if all(is_built_in(kind.__module__) for kind in self._batch.case.kinds):
            yield
            return
        with tracing() as trace:
            yield

        def attempt(program: Program) -> None:
            try:
                program.play()
            except Exception:
                self._tested[:], self._due[0] = -NEVER, NEVER

        in_python(attempt, Program(trace))

    def close(self, batch: Batch, ending: Bools) -> None:
        is_sampled = ending & (self.slots < self._runs)
        runs, slots = batch.runs[is_sampled], self.slots[is_sampled]
        if not len(runs):
            return
        last, learners = batch.rounds_played, self._sample.learners
        places = self._tested.argsort()
        places = places[
            (last - self._sample.window < self._tested[places]) & (self._tested[places] <= last)
        ]
        values = np.full((len(COLUMNS), len(learners), len(runs)), np.nan)
        if len(places) > 1:
            order = np.arange(len(places))
            # Within one pass, the halves would differ in their season.
            by_turns = 2 * batch.case.period > self._sample.window
            later = order % 2 == 1 if by_turns else 2 * order >= len(order)
            values[:-2] = _scored(*(own[places][..., slots] for own in self._kept), later)  # type: ignore[call-arg,arg-type]
            if self._sample.horizon:  # a whole strategy is at stake, and not one round's action
                values[SCORES.index("stakes")] = self._sample.payoff_ranges[:, None]
            could_gain = values[SCORES.index("gain_with_foresight")] > 0
            values[-2:] = self.cycles.goes_round(slots, could_gain & (last == batch.case.rounds))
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
    contexts: Integers,
    later: Bools,
) -> Floats:
    """[SCORES, learners, runs], from arrays whose first axis is the rounds tested."""
    rounds, shape = len(later), payoffs.shape[1:]
    # From here on there is a row for each learner, run and round, in that order.
    gains = np.ascontiguousarray(gains.transpose(1, 3, 0, 2)).reshape(-1, gains.shape[2])
    payoffs = payoffs.transpose(1, 2, 0).ravel()
    actions, states, contexts = (
        own.transpose(1, 2, 0).ravel() for own in (actions, states, contexts)
    )
    most, mean = np.empty((2, len(gains)))
    _without_rounding(gains, payoffs, most, mean)
    lanes, round = np.divmod(np.arange(len(gains)), rounds)
    by_context, later = lanes * (contexts.max() + 1) + contexts, later[round]
    by_state = _split(by_context, states) if states.any() else by_context
    by_action = _split(by_state, actions)
    steady = np.bincount(by_action)[by_action] >= STEADY * np.bincount(by_state)[by_state]
    scores = [_out_of_sample(gains, groups, later) for groups in (by_context, by_action)]
    scores.insert(
        1, scores[0] if by_state is by_context else _out_of_sample(gains, by_state, later)
    )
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


@step
def _without_rounding(gains: Floats, payoffs: Floats, most: Floats, mean: Floats) -> None:
    """Sets to 0 the gains that are errors of rounding, and finds each row's largest and mean."""
    for row in range(len(gains)):
        highest, total = -np.inf, 0.0
        for action in range(gains.shape[1]):
            gain = gains[row, action]
            gains[row, action] = gain = 0.0 if abs(gain) <= ROUNDING * abs(payoffs[row]) else gain
            highest, total = max(highest, gain), total + gain
        most[row], mean[row] = highest, total / gains.shape[1]


def _out_of_sample(gains: Floats, groups: Integers, later: Bools) -> Floats:
    """Each row's gain from the deviation that did best in its group's other half of the rounds.

    Chosen and scored on the same rounds, luck would count as gain.
    """
    halves, scores = 2 * groups + later, np.empty(len(gains))
    totals = np.zeros((2 * groups.max() + 2, gains.shape[1]))
    _score(gains, halves, totals, np.empty(len(totals), np.int64), scores)
    return scores


@step
def _score(gains: Floats, halves: Integers, totals: Floats, best: Integers, scores: Floats) -> None:
    for row, half in enumerate(halves):
        for action in range(gains.shape[1]):
            totals[np.uint64(half), action] += gains[row, action]
    for half in range(len(totals)):
        most, best[half] = 0.0, -1  # it deviates only if that paid
        for action in range(totals.shape[1]):
            if totals[half, action] > most:
                best[half], most = action, totals[half, action]
    for row, half in enumerate(halves):
        chosen = best[half ^ 1]
        scores[row] = gains[row, chosen] if chosen >= 0 else 0.0
