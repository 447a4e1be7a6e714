"""A market owns its pictures and tables, and a plug-in can do all that a built-in one does."""

import ast
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from folders import contents
from matplotlib.figure import Figure
from support import ROOT, refusal, write

import acesim
from acesim.app.panels import Board, Version
from acesim.app.trace import Trace
from acesim.base.registry import is_built_in

PACKAGE = ROOT / "acesim"
WORDS = {
    "cournot": "cournot",
    "decision_process": "decision.?process|cliff",
    "double_auction": "double.?auction|merit-order|supply[-_]demand",
    "matrix_game": "matrix.?game|frequencies of",
    "power_network": "power.?network|nodal|zonal|redispatch.?market",
    "posted_price": "posted[-_]?price",
    "tournament": "tournament|round.?robin|ranking",
}


def code_of(path):
    """Without comments and docstrings, which may give a market as an example."""
    text = path.read_text(encoding="utf-8")
    if path.suffix != ".py":
        return text
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "citation":
            node.value = ast.Constant("")
    return ast.unparse(tree)


def test_nothing_outside_a_markets_folder_names_it():
    homes = {
        own.__module__.split(".")[2]
        for own in acesim.Market.registry.members()
        if is_built_in(own.__module__)
    }
    assert homes | {"tournament"} == WORDS.keys()
    found = set()
    for path in (*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.jinja")):
        place, code = path.relative_to(PACKAGE).with_suffix("").parts, code_of(path)
        if place[0] != "markets":
            assert place[0] == "studies" or "acesim.markets" not in code, path
        for market, words in WORDS.items():
            if place[0] != "studies" and place[:2] != ("markets", market):
                found |= {("/".join(place), market) for _ in re.findall(words, code, re.IGNORECASE)}
    assert found == {
        ("markets/tournament/market", "matrix_game"),  # of which it is a variant
        # Its trials are scenarios, such as a user would write.
        *(("checks/rules", own) for own in ("double_auction", "matrix_game", "posted_price")),
    }


PLAY = """
import sys
from pathlib import Path
import acesim
from acesim.scenario.plugins import load_plugin_file

def play(folder, workers):
    power = acesim.Scenario(
        rounds=8, runs=2, sweep={"market.pricing": ["uniform", "pay-as-bid"]},
        market={"type": "double-auction", "span": 4, "offers": 3},
        buyers=[{"value": 100, "capacity": {"values": [50, 150]}, "rule": "truthful"}],
        sellers=[{"cost": cost, "capacity": 100, "rule": "random"} for cost in (10, 30)],
    )
    contest = acesim.load("axelrod", {"runs": 2, "rounds": 10, "sweep": {}})
    for name, scenario in (("power", power), ("contest", contest)):
        acesim.run(scenario, out=Path(folder, name), workers=workers)
        print(scenario.cases[0].market_type.__module__)

if __name__ == "__main__":
    play("built-in", 1)
    for name in [name for name in sys.modules if name.endswith(("pictures", "standings", "order"))]:
        if name.startswith("acesim.markets") and ".exchange." not in name:
            sys.modules[name] = None  # so that a copy cannot lean on it
    load_plugin_file(Path("copies.py"))
    play("copied", 2)
"""


def test_the_auction_and_the_tournament_give_the_same_as_plug_ins():
    for market in ("double_auction", "tournament"):
        ignored = shutil.ignore_patterns("__pycache__")
        copy = shutil.copytree(PACKAGE / "markets" / market, Path(f"my_{market}"), ignore=ignored)
        for path in copy.glob("*.py"):
            write(path, path.read_text("utf-8").replace(f"acesim.markets.{market}", copy.name))
    write("copies.py", "import my_double_auction, my_tournament")
    call = [sys.executable, write("play.py", PLAY)]
    done = subprocess.run(call, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.split()[2:] == ["my_double_auction.market", "my_tournament.market"]
    built_in, copied = (
        {
            name: own.partition(b"<h2>The scenario")[0]  # which names the plug-ins
            for name, own in contents(folder).items()
            if not re.search("manifest|_acesim", name)
        }
        for folder in ("built-in", "copied")
    )
    assert built_in.keys() == copied.keys()
    assert [name for name in built_in if built_in[name] != copied[name]] == []
    for expected in ("price_duration.parquet", "price-duration.svg", "merit-order", "shares.csv"):
        assert any(expected in name for name in copied)
    assert b"The tournament" in copied["contest/report.html"]


def test_playing_imports_neither_matplotlib_nor_pandas():
    """As a worker does, which is sent a case."""
    cases = [acesim.load(name, {"rounds": 2}).cases[0] for name in ("axelrod", "chicken")]
    Path("cases").write_bytes(pickle.dumps([*cases, acesim.load("power-week").cases[0]]))
    code = """
import pickle, sys
from acesim.recording.pieces import Piece, play_piece
for case in pickle.load(open("cases", "rb")):
    tables = play_piece(Piece(case, range(1)))
print(len(tables["price_duration"]["price"]) > 0, {"matplotlib", "pandas"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "True set()\n", done.stderr


def by_line(market, flows):
    lines, rounds = flows.shape
    return {"line": np.repeat(["north", "south"][:lines], rounds), "flow": flows.ravel()}


def peaks(market, case):
    return case.table("flows").groupby("line", as_index=False)["flow"].max()


def draw_flows(ax, run):
    ax.plot(run.case.table("peaks")["flow"], "o")


class Lines(acesim.Market):
    """In round t, t flows north and 10 t south."""

    name = "two-lines"
    measures = (acesim.Measure("volume"),)
    outputs = (
        acesim.Record("flows", "flow", by_line),
        acesim.Table("peaks", peaks, title="Peak flows"),
        acesim.Picture("flows", "Flows by line", "The most on each.", draw_flows),
    )

    def prepare(self):
        return [acesim.Actions.grid(amount=[0, 1]) for _ in self.traders]

    def setup(self):
        self.state("flow", 2)

    def payoff_bounds(self):
        return 0, 1

    def clear(self, actions):
        self.flow[:] = [[self.round], [10 * self.round]]
        return acesim.Outcome(1.0 * actions, [self.flow[0].copy()])


class Tiring(acesim.Fixed):
    """Run r is stable after round 4 + r."""

    name, learns = "tiring", True

    def setup(self):
        super().setup()
        self.state("last_change", self.traders, dtype=int)[:] = 3 + self._clock.runs


def lines(market="two-lines", runs=2):
    players = [{"rule": "tiring"}]
    return acesim.Scenario(
        stop_when_stable=1,
        rounds=9,
        runs=runs,
        average_last=3,
        market={"type": market},
        players=players,
    )


def test_a_record_has_each_runs_own_last_rounds_in_order():
    results = acesim.run(lines())
    assert list(results.flows) == ["case", "run", "line", "flow"]
    assert results.flows["flow"].tolist() == [2, 3, 4, 20, 30, 40, 3, 4, 5, 30, 40, 50]
    assert results.peaks.values.tolist() == [[0, "north", 5], [0, "south", 50]]
    assert results.plot("flows", ax=Figure().add_subplot()).lines[0].get_ydata().tolist() == [5, 50]
    assert 'mean "peaks"' in refusal(results.table, "peak")
    assert not hasattr(results, "ranking")


@pytest.mark.parametrize(("stop", "means"), [(1, [3, 30, 4, 40]), (None, [8, 80, 8, 80])])
def test_a_record_may_keep_only_its_mean(stop, means, monkeypatch):
    record = acesim.Record("flows", "flow", lambda _, flows: {"flow": flows}, mean=True)
    monkeypatch.setattr(Lines, "outputs", (record,))
    assert acesim.run(lines().updated({"stop_when_stable": stop})).flows["flow"].tolist() == means


def test_own_tables_are_stored_grow_and_are_reported(monkeypatch):
    acesim.run(lines(runs=1), out="out")
    acesim.run(lines(runs=3), out="out")
    assert pd.read_csv("out/peaks.csv")["flow"].tolist() == [6, 60]
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "Peak flows" in page
    assert "Flows by line" in page
    expected = acesim.run(lines(runs=3)).flows
    monkeypatch.delitem(acesim.Market.registry._by_name, "two-lines")
    pd.testing.assert_frame_equal(acesim.open_results("out").flows, expected)


def test_the_app_has_them_too():
    trace = Trace(lines().cases[0])
    board = Board(trace.market, trace.case, ["A"])
    for peak in ([], [1, 10], [2, 20], [3, 30], [4, 40]):
        view = trace.view()
        assert view.case.table("peaks")["flow"].tolist() == peak
        trace.play(trace.round + 1)
    assert view.case.table("flows")["flow"].tolist() == [2, 3, 4, 20, 30, 40]
    assert board.frames([Version(view, trace.courses("A"))])[0].title == "Flows by line"


@pytest.mark.parametrize(
    ("output", "words"),
    [
        (acesim.Record("runs", "flow", by_line), 'cannot have a table "runs"'),
        (acesim.Table("../up", peaks), 'cannot have a table "../up"'),
        (acesim.Record("flows", "flew", by_line), "no tally"),
        (acesim.Record("flows", "flow", lambda _, flows: {"flow": flows}), "one length"),
        (acesim.Picture("flows", "", "", "no_such_file:draw"), "cannot be imported"),
    ],
)
def test_a_faulty_output_is_named(output, words, monkeypatch):
    monkeypatch.setattr(Lines, "outputs", (output,))
    with pytest.raises(acesim.ContractError, match=words):
        acesim.check_market(Lines, lines())
