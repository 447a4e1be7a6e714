"""The speed of belief learning, and of the rules in the manual."""

import re
from pathlib import Path

import numpy as np
from plain_mesa import PlainEwaTrader, PlainMarket, PlainSatisficer
from timing import ROUNDS, Finding, against, medians, step_through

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
    (time,) = medians(lambda: acesim.run(simple), repeats=3)
    words = f"{finding.words}. Its SimpleRule takes {time / (20 * ROUNDS) * 1e6:.0f} µs"
    return Finding(words, finding.met)
