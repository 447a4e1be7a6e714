"""Every rule in three markets, against acesim's first release. It takes about two minutes.

python benchmarks/every_rule.py [RULE ...]

A job is a shipped scenario with no sweep, in which every trader has one rule with its defaults.
Both versions play the same document, each in a process of its own, with one worker.
"""

import json
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from timing import ROUNDS, Finding

import acesim
from acesim.scenario.catalog import RULES

ROOT, FIRST_RELEASE = Path(__file__).resolve().parent.parent, "c767e54"
SCENARIOS = ("electricity", "bean-seller", "cournot")
TARGETS = {1: 10, 100: 2.5}  # for so many runs, the geometric mean of the ratios
REPEATS = 3

# It answers each document with the seconds that it took, or with null if it is refused.
PLAYER = """
import gc, json, sys, time
import acesim
for line in sys.stdin:
    try:
        scenario = acesim.Scenario(**json.loads(line))
    except acesim.InputError:
        print("null", flush=True)
        continue
    gc.collect()
    start = time.perf_counter()
    acesim.run(scenario, workers=1).summary
    print(time.perf_counter() - start, flush=True)
"""


def player(folder: Path) -> subprocess.Popen[str]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = os.environ | {"PYTHONPATH": str(folder)}
    return subprocess.Popen([sys.executable, "-c", PLAYER], cwd=folder, env=environment, **pipes)


@contextmanager
def first_release() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "release.tar")
        subprocess.run(["git", "archive", "-o", archive, FIRST_RELEASE], cwd=ROOT, check=True)
        with tarfile.open(archive) as files:
            files.extractall(folder, filter="data")
        yield Path(folder)


def job(scenario: str, rule: str, runs: int) -> dict[str, Any]:
    own = acesim.load(scenario).document
    document = {key: own[key] for key in own if key not in ("rules", "sweep")}
    for side in document.keys() & {"buyers", "sellers"}:
        document[side] = [entry | {"rule": rule} for entry in own[side]]
    return document | {"runs": runs, "rounds": max(own["rounds"], ROUNDS)}


def seconds(version: subprocess.Popen[str], document: dict[str, Any]) -> float | None:
    print(json.dumps(document), file=version.stdin, flush=True)
    return json.loads(version.stdout.readline())


def every_rule(names: Sequence[str] = ()) -> Finding:
    rules = [own.name for own in RULES.members() if not issubclass(own, acesim.NeuralNetwork)]
    if unknown := set(names) - set(rules):
        sys.exit(f"no rule {', '.join(unknown)}; choose from: {', '.join(rules)}")
    ratios: dict[int, dict[str, float]] = {runs: {} for runs in TARGETS}
    lacking = set()
    with first_release() as folder, player(folder) as old, player(ROOT) as new:
        for rule, scenario in ((rule, own) for rule in names or rules for own in SCENARIOS):
            # These two also load the kernels.
            if seconds(new, job(scenario, rule, 2)) is None:
                continue
            if seconds(old, job(scenario, rule, 2)) is None:
                lacking.add(rule)
                continue
            line = f"{rule:25}{scenario:12}"
            for runs, own in ratios.items():
                document = job(scenario, rule, runs)
                turns = [(seconds(old, document), seconds(new, document)) for _ in range(REPEATS)]
                slow, quick = map(statistics.median, zip(*turns, strict=True))
                own[f"{rule} in {scenario}"] = slow / quick
                line += f"{runs:6} × {slow * 1e3:6.1f} → {quick * 1e3:5.1f} ms"
                line += f"{slow / quick:6.1f}×"
            print(line, flush=True)
    left_out = f"Not in the first release: {', '.join(sorted(lacking)) or 'none'}"
    if not ratios[1]:
        return Finding(left_out, None)
    words, met = f"{len(ratios[1])} pairs of rule and market, against the first release. ", True
    for runs, own in ratios.items():
        mean, worst = statistics.geometric_mean(own.values()), min(own, key=own.get)
        words += f"Batches of {runs}: {mean:.1f}× (target {TARGETS[runs]:g}×), "
        words += f"and at least {own[worst]:.1f}×, for {worst}. "
        met &= mean >= TARGETS[runs] and own[worst] >= 1
    return Finding(words + left_out, met)


if __name__ == "__main__":
    finding = every_rule(sys.argv[1:])
    print(finding.words)
    sys.exit(finding.met is False)
