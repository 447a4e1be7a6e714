"""The power network against HiGHS, started from its last basis. The data are in $ACESIM_DATA.

HiGHS gets the quicker of two programs: in angles, or with a row of shift factors for each line. Its
loads are fixed. It is timed for new offers, the solve, and its solution.
"""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import highspy
import numpy as np
from timing import Finding, command, medians

import acesim
from acesim.kernels.steps import Program, tracing
from acesim.markets.exchange.clearings.lots import write_offers

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "tests"))
from networks import PGLIB, PlainFlow, library_case  # noqa: E402
from support import RTS_GMLC  # noqa: E402

SCENARIO = ROOT / "docs" / "rts-gmlc" / "network.toml"
NODAL_YEAR = {"market.pricing": "nodal", "passes": 1}
RUNS, ROUNDS = 100, 200


@contextmanager
def rts_file() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        for table in RTS_GMLC.glob("*.csv"):
            shutil.copyfile(table, Path(folder, table.name))
        yield Path(shutil.copy(SCENARIO, folder))


def _with_shift_factors(plain: PlainFlow, at: np.ndarray, shares: np.ndarray) -> highspy.Highs:
    highs, count = highspy.Highs(), len(at)
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("threads", 1)
    highs.addCols(count, np.zeros(count), np.zeros(count), np.zeros(count), 0, [], [], [])
    for row in shares[at].T:
        highs.addRow(0, 0, len(used := np.flatnonzero(row)), used, row[used])
    return highs


def highs_on(market: acesim.PowerNetwork, rounds: range) -> list[Callable[[], None]]:
    """Each clears these rounds in turn, with fresh random offers."""
    terms, topology, draws = market.terms, market.topology, np.random.default_rng(0)
    (island,), buyers = topology.islands, terms.buyers
    numbers = ((own.reactance * (own.tap or 1), own.limit, 0) for own in market.parameters.lines)
    lines = [(*ends, *own) for ends, own in zip(topology.ends.T, numbers, strict=True)]
    at, limits = topology.bus_of[buyers:], np.append(0.0, topology.limits)
    plain = PlainFlow(len(topology.buses), lines, at)
    table = terms.offers.prices(terms.prices.first)
    lows = np.array([unit.keys.min_output for unit in terms.units[buyers:]])
    slopes = np.array([unit.keys.cost_slope for unit in terms.units[buyers:]])
    sizes = terms.supplies.over(np.array(rounds) % terms.period)
    levels = draws.integers(terms.offers.counts, size=(len(sizes), len(terms.traders)))
    levels *= [own.rule != "truthful" for own in terms.traders]
    asks = table[np.arange(len(table)), levels[:, terms.owners]][:, buyers:].copy()
    loads = np.array(
        [np.bincount(topology.bus_of[:buyers], own[:buyers], plain.buses) for own in sizes]
    )
    caused, highs = loads @ island.shares, sizes[:, buyers:].copy()

    def solving(program: highspy.Highs, least: np.ndarray, most: np.ndarray) -> Callable[[], None]:
        rows, count = np.arange(least.shape[1], dtype=np.int32), program.getNumCol()
        if len(sloped := np.flatnonzero(slopes)):
            starts = sloped.searchsorted(np.arange(count + 1))
            program.passHessian(count, len(sloped), 1, starts, sloped, slopes[sloped])

        def solve() -> None:
            for round, own in enumerate(asks):
                program.changeColsCost(len(own), plain.columns, own)
                if terms.period > 1 or not round:
                    program.changeColsBounds(len(own), plain.columns, lows, highs[round])
                    program.changeRowsBounds(len(rows), rows, least[round], most[round])
                program.run()
                assert program.getSolution().value_valid

        return solve

    by_factors = _with_shift_factors(plain, at, island.shares)
    by_angles = [] if slopes.any() else [solving(plain.highs, loads, loads)]  # it stalls on slopes
    return [*by_angles, solving(by_factors, caused - limits, caused + limits)]


def _clearing(scenario: acesim.Scenario, rounds: range) -> tuple[float, float]:
    """Seconds a clearing, with the writing of its offers and its payments; HiGHS's, and ours."""
    market = acesim.Batch(scenario.cases[0], [0]).market
    counts = np.where([own.rule == "truthful" for own in market.traders], 0, market.action_counts)
    draws, programs = np.random.default_rng(0), []
    sheet = (pricing := (book := market.book_in(1))._pricing).sheet(RUNS)
    for round in rounds:
        actions = draws.integers(counts.clip(1)[:, None], size=(len(counts), RUNS))
        with tracing() as trace:
            book.move_to(round + 1)
            write_offers(
                book._supply, book._choices, actions, draws.random(actions.shape), sheet.offered
            )
            pricing.clear(sheet)
        programs.append(Program(trace))

    def ours() -> None:
        for program in programs:
            program.play()

    *theirs, quick = medians(*highs_on(market, rounds), ours, repeats=5)
    return min(theirs) / len(rounds), quick / len(rounds) / RUNS


def clearing() -> Finding:
    if not (PGLIB.is_dir() and RTS_GMLC.is_dir()):
        return Finding("The network is not timed: its data are not in ACESIM_DATA", met=None)
    steps, times = {"sellers.cost_slope": 0}, {}
    for name in ("case24_ieee_rts__api", "case118_ieee__api"):
        scenario = library_case(name, "random", span=40, offers=21)
        times[name] = _clearing(scenario.updated(steps), range(ROUNDS))
        if any(unit.keys.cost_slope for unit in scenario.cases[0].units if unit.side == "seller"):
            times[f"{name}, with its slopes"] = _clearing(scenario, range(ROUNDS))
    with rts_file() as file:
        # A stretch of each season, in order, which suits a start from the last basis.
        scenario = acesim.load(file, NODAL_YEAR)
        seasons = [_clearing(scenario, range(first, first + 96)) for first in range(0, 8784, 1098)]
        times["RTS-GMLC"] = tuple(np.mean(seasons, axis=0))
    words = (
        f"{name}: {slow / quick:.0f}×, {quick * 1e6:.1f} against {slow * 1e6:.0f} µs"
        for name, (slow, quick) in times.items()
    )
    is_met = all(slow / quick >= 20 for slow, quick in times.values())
    return Finding(f"A clearing against HiGHS (target 20×). {'; '.join(words)}", is_met)


def year() -> Finding:
    if not RTS_GMLC.is_dir():
        return Finding("RTS-GMLC is not timed: its folder is not in ACESIM_DATA", met=None)
    with rts_file() as file:
        scenario = acesim.load(file, NODAL_YEAR)
        market, hours = scenario.cases[0].build_market(), scenario.cases[0].rounds

        def run() -> object:
            results = acesim.run(scenario, workers=1)
            return results.series, results.summary, results.buses, results.lines

        *theirs, quick = medians(*highs_on(market, range(hours)), run, repeats=3)
        settings = [part for key, own in NODAL_YEAR.items() for part in ("--set", f"{key}={own}")]
        _, memory = command("run", str(file), "--workers", "1", *settings)
    slow, quick = min(theirs) / hours, quick / hours / scenario.runs
    return Finding(
        f"100 runs of RTS-GMLC's year under Roth-Erev: {slow / quick:.0f}× HiGHS (target 35×); "
        f"{quick * 1e6:.2f} against {slow * 1e6:.0f} µs an hour, and {memory / 1e6:.0f} MB",
        slow / quick >= 35 and memory < 1e9,
    )
