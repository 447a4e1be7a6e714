"""Many runs of what the page shows, played beside it by the code of `acesim run`."""

import threading
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from acesim.analysis.summary import margins
from acesim.app.replay import document_until
from acesim.app.setup import scenario_of
from acesim.core.measures import Measure
from acesim.plots.series import Course, across_runs
from acesim.plots.stretches import band_of
from acesim.results.results import Results
from acesim.runner.job import Job
from acesim.scenario.scenario import Scenario

FEWEST_RUNS, FEW_RUNS, MOST_RUNS = 10, 20, 200
# While all runs take less than this, there is no need to begin with a few.
QUICK_SECONDS = 0.25
# Up to so many rows every round is kept, so that a quick cycle shows in the band.
MOST_ROWS = 200_000


class Figure(NamedTuple):
    """Of one measure over the last rounds: the runs' mean, and where the middle 80% of them lie."""

    measure: Measure
    mean: float
    margin: float
    low: float
    high: float


class Spread(NamedTuple):
    """The runs of one version. `round` is 0 if each was played to its end."""

    round: int
    runs: int
    figures: dict[str, Figure]
    courses: dict[str, Course]
    ending: str
    learner: str
    gain: float

    def behind(self, line: Course, measure: str) -> Course:
        """The watched run's line with these runs' band, as far as they have got."""
        own = self.courses.get(measure)
        if own is None or own.band is None:
            return line
        # Its points are first averaged as the line's are, or the band would be the more ragged.
        stretches = pd.DataFrame(own.band.T, own.rounds).groupby(
            line.rounds.searchsorted(own.rounds)
        )
        ends, means = own.rounds[stretches.size().cumsum() - 1], stretches.mean().to_numpy().T
        band = [np.interp(line.rounds, ends, side, right=np.nan) for side in means]
        return line._replace(band=np.array(band), banded=own.banded)


def spreads_of(
    spec: Scenario, round: int, runs: int, progress: Callable[[int], None]
) -> list[Spread]:
    every = -(-(round or spec.cases[0].rounds) * runs // MOST_ROWS)
    keys = document_until(spec, round) | {"runs": runs, "record_every": every, "record": []}
    results = Job(scenario_of(keys, spec.name)).run(progress=progress)
    if results.missing:
        raise RuntimeError(results.failures["error"].iloc[0].splitlines()[-1])
    return [_spread(results, case.number, round) for case in spec.cases]


def _spread(results: Results, case: int, round: int) -> Spread:
    runs, series = results.of_case("runs", case), results.of_case("series", case)
    summary = results.summary[results.summary["case"] == case].set_index("measure")
    figures, margin = {}, margins(summary)
    for name, measure in results.run_measures.items():
        if measure.headline:
            ends = band_of(runs[name].to_numpy(float)[None])[:, 0].tolist()
            figures[name] = Figure(
                measure, float(summary["mean"][name]), float(margin[name]), *ends
            )
    drawn = (own for own in results.manifest["cases"][case]["pictures"] if own in results.measures)
    courses = {name: across_runs("", series, name, {}) for name in drawn}
    ending = results.endings.iloc[case]
    told = ending["ending"], ending["learner"], float(ending["gain"])
    return Spread(round, len(runs), figures, courses, *told)


class _Cancelled(BaseException):
    """Like Ctrl-C, it is no failure of a case."""


class ManyRuns:
    """Follows the watched run from a thread of its own, and plays afresh from round 0 each time.

    Attributes:
        spreads: the latest, for each version; empty before the first.
        failure: why there are none, if they failed.
    """

    def __init__(self, spec: Scenario, on_change: Callable[[], None]) -> None:
        self._spec, self._on_change = spec, on_change
        self.runs = min(spec.runs if spec.runs > 1 else FEWEST_RUNS, MOST_RUNS)
        self.spreads: list[Spread] = []
        self.failure = ""
        self._under_way: tuple[int, threading.Event] | None = None
        self._seconds_a_round, self._rests_until = np.inf, 0.0

    def _done(self, round: int) -> int:
        return self.spreads[0].runs if self.spreads and self.spreads[0].round == round else 0

    def is_behind(self, round: int) -> bool:
        return not self.failure and self._done(round) < self.runs

    def follow(self, round: int, at_rest: bool) -> None:
        """`round` is as in `Spread`. During play, this takes at most half of a core."""
        if under_way := self._under_way:
            if at_rest and under_way[0] != round:
                under_way[1].set()
            return
        if not self.is_behind(round) or (not at_rest and time.monotonic() < self._rests_until):
            return
        is_quick = self._seconds_a_round * self._length(round) * self.runs < QUICK_SECONDS
        runs = (
            self.runs if is_quick or (self._done(round) and at_rest) else min(self.runs, FEW_RUNS)
        )
        self._under_way = round, threading.Event()
        threading.Thread(target=self._play, args=(*self._under_way, runs), daemon=True).start()

    def cancel(self) -> None:
        if under_way := self._under_way:
            under_way[1].set()

    def _length(self, round: int) -> int:
        return round or self._spec.cases[0].rounds

    def _play(self, round: int, cancelled: threading.Event, runs: int) -> None:
        def progress(done: int) -> None:
            if cancelled.is_set():
                raise _Cancelled

        start = time.monotonic()
        try:
            self.spreads = spreads_of(self._spec, round, runs, progress)
            seconds = time.monotonic() - start
            self._seconds_a_round = seconds / (runs * self._length(round))
            self._rests_until = start + max(2 * seconds, 0.5)
        except _Cancelled:
            pass
        except Exception as error:  # of a user's own rule or market
            self.failure = str(error)
        self._under_way = None
        self._on_change()
