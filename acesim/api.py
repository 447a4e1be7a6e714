"""Running a scenario from Python."""

import os
import warnings
from concurrent.futures import Executor
from typing import TYPE_CHECKING

import pandas as pd

from acesim.analysis.theory import benchmarks_by_stretch
from acesim.results.results import Results
from acesim.runner.cost import Cost, cost_of
from acesim.runner.job import Job
from acesim.scenario.files import ScenarioLike, as_scenario

if TYPE_CHECKING:
    from acesim.model import TraderClass


def run(
    scenario: ScenarioLike,
    *,
    runs: int | None = None,
    rounds: int | None = None,
    seed: int | None = None,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = 1,
    executor: Executor | None = None,
    report: bool = True,
    trader_class: "TraderClass | None" = None,
) -> Results:
    """Play every run of every case.

    Args:
        scenario: a Scenario, the path of a scenario file, or the name of a shipped one.
        runs, rounds, seed: replace the scenario's own.
        out: a folder to store the results in, piece by piece. What it holds already of this
            scenario is not played again. Without it they stay in memory, as they do if the
            folder already holds more runs of this scenario.
        workers: the number of processes; None uses as many cores as the job is worth.
        executor: any concurrent.futures executor to play on, such as a Dask client's
            `get_executor()`. `workers` then says into how many pieces a small job is cut.
        report: whether a stored result gets its report.html.
        trader_class: a subclass of Trader for all, or a dict of them by trader, entry or side.
            Each run is then played as a MarketModel, which is much slower.
    """
    played, given = as_scenario(scenario), {"runs": runs, "rounds": rounds, "seed": seed}
    if changes := {key: value for key, value in given.items() if value is not None}:
        played = played.updated(changes)
    if trader_class is not None:
        from acesim.model_runs import with_trader_class  # Mesa is slow to import

        played = with_trader_class(played, trader_class)
    results = Job(played).run(out, workers, executor=executor)
    if results.missing:
        warnings.warn(f"{results.missing} results.failures has the errors.", stacklevel=2)
    if report and results.folder is not None:
        from acesim.report.contents import Contents
        from acesim.report.page import write_page  # Matplotlib is slow to import

        write_page(Contents(results))
    return results


def equilibrium(scenario: ScenarioLike) -> pd.DataFrame:
    """The benchmarks, with no simulation: a row for each case and each stretch between events."""
    return pd.DataFrame(own.row for own in benchmarks_by_stretch(as_scenario(scenario)))


def check(scenario: ScenarioLike) -> Cost:
    """Validate a scenario, and estimate its `seconds` on one worker, `memory` and `disk`."""
    return cost_of(Job(as_scenario(scenario)))
