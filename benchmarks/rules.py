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
    for runs in (1, 500):
        pair = (npt_under(rule, runs=runs) for rule in ("satisficer", "quick-satisficer"))
        in_numpy, in_steps = medians(*(partial(acesim.run, own) for own in pair))
        words += f". Compiled, {runs} run(s) are {in_numpy / in_steps:.1f}× as fast as in NumPy"
    return Finding(words, finding.met)


def calvano() -> Finding:
    """The whole study with 1,000 runs, on one worker. It takes about five minutes."""
    profits = plain_calvano.profits()

    def plain(seeds: range) -> float:
        start = time.perf_counter()
        rounds = sum(plain_calvano.one_run(profits, s, 4e-6, 100_000, 5_000_000)[0] for s in seeds)
        return (time.perf_counter() - start) / rounds

    plain(range(1))
    acesim.run(acesim.load("calvano", {"runs": 2, "rounds": 200}))  # compiles
    with tempfile.TemporaryDirectory() as folder:
        before = plain(range(100))
        arguments = ("reproduce", "calvano", "--runs", "1000", "--workers", "1")
        seconds, peak = command(*arguments, out=Path(folder))
        theirs = (before + plain(range(100, 200))) / 2
        ours = seconds / acesim.open_results(folder).runs["last_round"].sum()
        print(Path(folder, "claims.csv").read_text(encoding="utf-8"))
    return Finding(
        f"calvano, 1,000 runs: {ours / theirs:.2f}× a single-purpose loop (target 3×); "
        f"{ours * 1e9:.0f} against {theirs * 1e9:.0f} ns a round; {seconds:.0f} s in "
        f"{peak / 1e6:.0f} MB (target 1,000)",
        ours / theirs <= 3 and peak < 1e9,
    )
