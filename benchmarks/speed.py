"""acesim's speed, as ratios measured in one run. Exits with 1 if a target is missed.

python benchmarks/speed.py [batch] [mesa] [agents] [traders] [reproduce] [compile]
                           [ewa] [fictitious-play] [own-rule] [every-rule] [calvano-32] [calvano]
                           [tournament] [rts] [fleet] [endings] [workers] [cases] [frame] [play]
                           [first-picture] [long-play] [clearing] [rts-network]
"""

import sys
import tempfile

import app
import endings
import every_rule
import fleets
import network
import numpy as np
import power
import rules
import sweeps
import tournament
from timing import ROUNDS, Finding, against, command, medians, plain_run, step_through

import acesim

NPT_ROUNDS = 21_600_000


def batch() -> Finding:
    """The shipped `electricity` is NPT's cell (6, 3, 10, 10) with the best-fit parameters."""
    findings = []
    for runs, target in {1: 20, 16: 100, 100: 200, 500: 250}.items():
        scenario = acesim.load("electricity", {"runs": runs, "record_every": 1, "rounds": ROUNDS})
        name = f"{runs} run(s) on one worker, against plain Mesa"
        findings.append(against(name, target, plain_run, ROUNDS, scenario))
    return Finding(
        "\n       ".join(own.words for own in findings), all(own.met for own in findings)
    )


def mesa() -> Finding:
    scenario = acesim.load("electricity")
    plain, ours = medians(plain_run, lambda: step_through(acesim.MarketModel(scenario)))
    return Finding(
        f"Stepping MarketModel: {ours / plain:.2f}× plain Mesa's time (target 1.5×); "
        f"{ours / ROUNDS * 1e6:.1f} against {plain / ROUNDS * 1e6:.1f} µs a round",
        ours / plain <= 1.5,
    )


class Cautious(acesim.Trader):
    def choose(self) -> int:
        return self.actions.nearest(price=self.cost) if self.model.round < 50 else super().choose()


def agents() -> Finding:
    scenario = acesim.load("electricity", {"runs": 10, "rounds": ROUNDS})
    classes = {"sellers": Cautious}

    def by_hand() -> None:
        for run in range(scenario.runs):
            acesim.MarketModel(scenario, run, trader_class=classes).run_model()

    plain, stepped, ours = medians(
        plain_run, by_hand, lambda: acesim.run(scenario, trader_class=classes).summary
    )
    return Finding(
        f"acesim.run with a Trader class: {ours / stepped:.2f}× the time of stepping by hand "
        f"(target 1×), and {ours / scenario.runs / plain:.2f}× plain Mesa's; "
        f"{ours / scenario.runs / ROUNDS * 1e6:.1f} µs a round",
        ours <= stepped,
    )


def crowd(traders: int) -> acesim.Scenario:
    """Half buy and half sell, each with a price and a capacity of its own."""
    generator = np.random.default_rng(0)

    def side(key: str) -> list[dict[str, object]]:
        draws = generator.uniform((10, 1), (40, 20), (traders // 2, 2)).round(3)
        return [
            {key: price, "capacity": size, "rule": "modified-roth-erev"} for price, size in draws
        ]

    market = {"type": "double-auction", "pricing": "discriminatory", "k": 0.5, "span": 40}
    return acesim.Scenario(
        rounds=ROUNDS, runs=16, market=market, buyers=side("value"), sellers=side("cost")
    )


def growth(small: acesim.Scenario, large: acesim.Scenario) -> tuple[float, float]:
    """Their times. The small job is played ten times a turn, so that both meet the same load."""

    def ten_small() -> None:
        for _ in range(10):
            acesim.run(small)

    few, many = medians(ten_small, lambda: acesim.run(large), repeats=5)
    return few / 10, many


def traders() -> Finding:
    """The job of `batch` with more copies of each trader, and then with no two traders alike."""
    counts = ({"runs": 16, "buyers.count": n, "sellers.count": 2 * n} for n in (111, 1111))
    few, many = growth(*(acesim.load("electricity", keys) for keys in counts))
    few_unlike, many_unlike = growth(crowd(1_000), crowd(10_000))
    return Finding(
        f"10,000 traders: {many / few:.1f}× the time of 1,000 (target 15×); "
        f"{many / ROUNDS / 16 * 1e6:.0f} against {few / ROUNDS / 16 * 1e6:.0f} µs a round. "
        f"With no two alike, {many_unlike / few_unlike:.1f}×",
        many / few <= 15,
    )


def reproduce() -> Finding:
    command("run", "electricity")  # fills the kernels' cache
    (before,) = medians(plain_run)
    ours, peak = command("reproduce", "npt", "--workers", "2")
    (after,) = medians(plain_run)
    plain = (before + after) / 2 / ROUNDS * NPT_ROUNDS
    return Finding(
        f"reproduce npt on two workers: {plain / ours:.0f}× plain Mesa (target 60×); {ours:.1f} "
        f"against {plain:.0f} s, in {peak / 1e6:.0f} MB (target 1,000)",
        plain / ours >= 60 and peak < 1e9,
    )


def compiling() -> Finding:
    with tempfile.TemporaryDirectory() as cache:
        first, _ = command("run", "electricity", NUMBA_CACHE_DIR=cache)
        second, _ = command("run", "electricity", NUMBA_CACHE_DIR=cache)
    return Finding(
        f"Compiling: {first - second:.1f} s (target 20); a first run takes {first:.1f} s, "
        f"and the next {second:.1f} s",
        first - second < 20,
    )


BENCHMARKS = {
    "batch": batch,
    "mesa": mesa,
    "agents": agents,
    "traders": traders,
    "reproduce": reproduce,
    "compile": compiling,
    "ewa": rules.ewa,
    "fictitious-play": rules.fictitious_play,
    "own-rule": rules.own_rule,
    "every-rule": every_rule.every_rule,
    "calvano-32": rules.calvano_32,
    "calvano": rules.calvano,
    "tournament": tournament.tournament,
    "rts": power.rts,
    "clearing": network.clearing,
    "rts-network": network.year,
    "fleet": fleets.fleet,
    "endings": endings.endings,
    "workers": sweeps.workers,
    "cases": sweeps.cases,
    "frame": app.frame,
    "play": app.play,
    "first-picture": app.first_picture,
    "long-play": app.long_runs,
}

if __name__ == "__main__":
    missed = False
    for name in sys.argv[1:] or BENCHMARKS:
        finding = BENCHMARKS[name]()
        print(
            {True: "met   ", False: "MISSED", None: "      "}[finding.met],
            finding.words,
            flush=True,
        )
        missed |= finding.met is not None and not finding.met
    sys.exit(missed)
