"""What telling how each case ended adds to a job's time."""

from contextlib import ExitStack
from unittest import mock

from timing import Finding, medians

import acesim
from acesim.analysis import summary
from acesim.engine.loop import Recorder
from acesim.recording import pieces
from acesim.recording.endings.gains import no_gains

ONE_CASE = {"market.pricing": "uniform", "sellers.plants.rule": "q-learning", "runs": 16}
ONE_CASE["sellers.wind.rule"] = "truthful"
JOBS = {
    "electricity": ("electricity", {}),
    "500 runs": ("electricity", {"runs": 500}),
    "20,000 rounds": ("electricity", {"runs": 30, "rounds": 20_000}),
    "1,000 traders": ("electricity", {"runs": 16, "buyers.count": 111, "sellers.count": 222}),
    "one run": ("electricity", {"runs": 1}),
    "cournot": ("cournot", {}),
    "power-week": ("power-week", ONE_CASE),
    "calvano": ("calvano", {"runs": 32, "rounds": 50_000}),
}


class Idle(Recorder):
    """In place of a recorder. It adds no step."""

    def __bool__(self) -> bool:
        return False

    def table(self) -> object:
        return no_gains()


def _only_pool(self: summary.Summary) -> None:
    self._pool(len(self._waiting))


def _share_added(scenario: acesim.Scenario) -> float:
    def whole() -> object:
        results = acesim.run(scenario)
        return results.series, results.runs, results.traders, results.summary

    def bare() -> object:
        with ExitStack() as patches:
            patches.enter_context(
                mock.patch.multiple(pieces, GainRecorder=Idle, TrendRecorder=Idle)
            )
            patches.enter_context(mock.patch.object(summary.Summary, "_close", _only_pool))
            return whole()

    with_endings, without = medians(whole, bare)
    return with_endings / without - 1


def endings() -> Finding:
    shares = {name: _share_added(acesim.load(*job)) for name, job in JOBS.items()}
    words = ", ".join(f"{name} {share:.0%}" for name, share in shares.items())
    return Finding(f"Endings add (target 15%): {words}", max(shares.values()) <= 0.15)
