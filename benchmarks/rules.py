"""The speed of belief learning, of Q-learning, and of the rules in the manual."""

import re
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import plain_calvano
from plain_mesa import PlainEwaTrader, PlainMarket, PlainSatisficer
from timing import ROUNDS, Finding, against, command, medians, step_through

import acesim

HOW_TO = Path(__file__).parent.parent / "docs" / "own-rule.md"


def npt_under(rule: str, runs: int = 500) -> acesim.Scenario:
    return acesim.load("electricity", {"rules.learner": {"type": rule}, "runs": runs})


def ewa() -> Finding:
    def plain() -> None:
        step_through(PlainMarket(trader=PlainEwaTrader), 200)

    return against("EWA in the NPT market, against plain Mesa", 50, plain, 200, npt_under("ewa"))


def fictitious_play() -> Finding:
    from quantecon.game_theory import FictitiousPlay, NormalFormGame

    scenario = acesim.load("rock-paper-scissors", {"runs": 1000, "regret": False})
    theirs = FictitiousPlay(NormalFormGame(np.array(scenario.document["market"]["payoffs"], float)))

    def play() -> object:
        return theirs.time_series(10 * ROUNDS, tie_breaking="random", random_state=generator)

    generator = np.random.default_rng(0)
    return against("Fictitious play, against QuantEcon", 50, play, 10 * ROUNDS, scenario)


def own_rule() -> Finding:
    """The very code of the how-to page."""
    for code in re.findall(r"```python\n(# \w+\.py\n.*?)```", HOW_TO.read_text("utf-8"), re.DOTALL):
        exec(code, {"__name__": __name__})

    def plain() -> None:
        step_through(PlainMarket(trader=PlainSatisficer))

    name = "The how-to's NumPy rule, against plain Mesa"
    finding = against(name, 10, plain, ROUNDS, npt_under("satisficer"))
    simple = npt_under("bandit", runs=20)
    (taken,) = medians(lambda: acesim.run(simple), repeats=3)
    words = f"{finding.words}. Its SimpleRule takes {taken / (20 * ROUNDS) * 1e6:.0f} µs"
    for runs, rounds in ((1, 100 * ROUNDS), (500, ROUNDS)):
        rules = ("satisficer", "quick-satisficer")
        pair = (npt_under(rule, runs=runs).updated({"rounds": rounds}) for rule in rules)
        in_numpy, in_steps = medians(*(partial(acesim.run, own) for own in pair))
        words += f". Compiled, {runs} × {rounds:,} rounds: {in_numpy / in_steps:.1f}× NumPy's speed"
    return Finding(words, finding.met)


def _plain_calvano(seeds: range) -> float:
    """Seconds a round."""
    profits = plain_calvano.profits()
    plain_calvano.one_run(profits, 0, 4e-6, 1, 1)  # compiles
    start = time.perf_counter()
    rounds = sum(plain_calvano.one_run(profits, s, 4e-6, 100_000, 5_000_000)[0] for s in seeds)
    return (time.perf_counter() - start) / rounds


def _against_the_loop(runs: int, ours: float, theirs: float, target: float) -> Finding:
    return Finding(
        f"calvano, {runs:,} runs: {ours / theirs:.2f}× a single-purpose loop (target {target:g}×); "
        f"{ours * 1e9:.0f} against {theirs * 1e9:.0f} ns a round",
        ours / theirs <= target,
    )


def calvano_32() -> Finding:
    """So few runs that the last of them play almost alone."""
    rounds = []

    def run() -> object:
        results = acesim.run(acesim.load("calvano", {"runs": 32}), workers=1)
        rounds.append(results.runs["last_round"].sum())
        return results.series, results.traders, results.summary

    before, (seconds,) = _plain_calvano(range(32)), medians(run, repeats=3)
    theirs = (before + _plain_calvano(range(32, 64))) / 2
    return _against_the_loop(32, seconds / rounds[0], theirs, 1.2)


def calvano() -> Finding:
    """The whole study with 1,000 runs, on one worker. It takes about a minute."""
    keys = {"runs": 2, "rounds": 3000, "stop_when_stable": 200, "record_every": 100}
    acesim.run(acesim.load("calvano", keys))  # compiles
    with tempfile.TemporaryDirectory() as folder:
        before = _plain_calvano(range(100))
        arguments = ("reproduce", "calvano", "--runs", "1000", "--workers", "1")
        seconds, peak = command(*arguments, out=Path(folder))
        theirs = (before + _plain_calvano(range(100, 200))) / 2
        ours = seconds / acesim.open_results(folder).runs["last_round"].sum()
        print(Path(folder, "claims.csv").read_text(encoding="utf-8"))
    words, met = _against_the_loop(1000, ours, theirs, 0.9)
    memory = f"{seconds:.0f} s in {peak / 1e6:.0f} MB (target 1,000)"
    return Finding(f"{words}; {memory}", met and peak < 1e9)
