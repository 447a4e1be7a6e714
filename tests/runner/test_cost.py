"""What `check` foresees, and what it refuses."""

import gc
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from support import LINEAR, auction, beans, electricity, refusal, write

import acesim
from acesim.engine import regret
from acesim.kernels.steps import in_python
from acesim.recording.pieces import Piece, play_piece
from acesim.runner import cost
from acesim.scenario.catalog import MARKETS

MEASURE = """
import acesim
from acesim.runner.footprint import peak_memory

load = {"file": "load.csv", "columns": ["load"]}
scenario = acesim.Scenario(
    rounds=20,
    runs=2,
    market={"type": "double-auction", "pricing": "uniform"},
    buyers=[{"value": 99, "capacity": load, "rule": "truthful"}],
    sellers=[{"cost": 9, "capacity": 500, "rule": "random"}],
)
foreseen = acesim.check(scenario).memory
acesim.run(scenario, out="out")
print(foreseen, peak_memory())
"""


@pytest.mark.parametrize("measured", [100, 1000])
def test_the_time_counts_each_round_in_which_regret_is_worked_out(monkeypatch, measured):
    """On this clock, such a round takes a tenth of a second and all else nothing."""
    calls, gains = [], regret.gains
    monkeypatch.setattr(regret, "gains", lambda own: in_python(calls.append, 1) or gains(own))
    monkeypatch.setattr(cost, "time", SimpleNamespace(perf_counter=lambda: len(calls) / 10))
    scenario = electricity(rounds=1000, average_last=measured, regret=True)
    assert acesim.check(scenario).seconds == pytest.approx(measured / 10, rel=0.05)


@pytest.mark.skipif(sys.platform == "win32", reason="It needs the system's count of memory")
def test_the_memory_is_not_below_what_a_long_series_takes():
    write("load.csv", "load\n" + "".join(f"{row % 397}.5\n" for row in range(300_000)))
    foreseen, taken = map(int, subprocess.check_output([sys.executable, "-c", MEASURE]).split())
    assert 10**8 < taken <= foreseen < 3 * taken


def test_three_million_pairs_of_actions_are_refused_in_every_market(monkeypatch):
    monkeypatch.setattr(MARKETS, "_by_name", dict(MARKETS._by_name))

    class Wide(MARKETS["cournot"]):
        name = "wide"

        def prepare(self):
            return [acesim.Actions.grid(one=range(3000), other=range(1000))]

    thousand, more = ({"min": 0, "max": 1, "count": count} for count in (1000, 3000))
    own = {"type": "wide", "quantities": [1], "demand": LINEAR}
    for message in (
        refusal(auction, [(1, 1)], [(1, 9)], "random", offers=3000, withheld=thousand),
        refusal(beans, prices=more, quantities=thousand, production="daily"),
        refusal(acesim.Scenario, rounds=1, market=own, sellers=[{"cost": 1, "rule": "random"}]),
    ):
        assert "3,000,000 actions" in message
        assert "limit of 1,000,000" in message


@pytest.mark.parametrize("name", ["electricity", "power-week", "calvano", "cliff", "axelrod"])
def test_a_piece_frees_its_arrays_without_the_garbage_collector(name):
    """A worker makes few Python objects, so the collector would let many pieces pile up."""
    case = replace(acesim.load(name).cases[0], rounds=200, average_last=20, record_every=1)
    play_piece(Piece(case, range(2)))  # compiling leaves garbage of its own
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        play_piece(Piece(case, range(2)))
        gc.collect()
    finally:
        gc.set_debug(0)
    held, gc.garbage[:] = gc.get_referents(*gc.garbage), []
    assert [own.shape for own in held if isinstance(own, np.ndarray)] == []
