import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import refusal, write

import acesim
from acesim.cli.main import main
from acesim.scenario.shipped import shipped_scenarios
from acesim.studies import STUDIES
from acesim.studies.npt import Npt


@pytest.fixture
def command(monkeypatch, capsys):
    def call(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["acesim", *arguments])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        assert ended.value.code == status, printed.err
        return printed.err if status == 2 else printed.out

    return call


def test_run_stores_results_under_the_scenarios_name_and_hash(command):
    options = ["--runs", "3", "--rounds", "20", "--seed", "4", "--set", "market.pricing=uniform"]
    printed = command("run", "electricity", *options)
    (folder,) = Path("results").iterdir()
    overrides = {"runs": 3, "rounds": 20, "seed": 4, "market.pricing": "uniform"}
    expected = acesim.run(acesim.load("electricity", overrides))
    assert folder.name == f"electricity-{expected.manifest['hash'][:8]}"
    assert pd.read_csv(folder / "runs.csv")["buyer_profit"].tolist() == pytest.approx(
        expected.runs["buyer_profit"]
    )
    assert "Efficiency (%)" in printed
    assert str(folder / "report.html") in printed
    assert "left as it is" in command("run", "electricity", *options, "--runs", "1")


@pytest.mark.parametrize("name", shipped_scenarios())
def test_every_shipped_scenario_can_be_copied_checked_and_run(command, name):
    command("new", "work/mine", "--from", name)
    few = ["--set", "sampling.points=2"] * (name == "npt-sensitivity")
    assert "mine is valid" in command("check", "work/mine.toml", "--set", "runs=2", *few)
    assert re.search(
        "Price low|Nash price|Pure equilibria|Policy|Congestion rent",
        command("equilibrium", "work/mine", *few),
    )
    short = ["--rounds", "5", "--runs", "2", "--set", "average_last=1", *few]
    command("run", "work/mine.toml", *short, "--no-report", "--out", "out")
    assert not Path("out/report.html").exists()
    assert "exists already" in command("new", "work/mine", status=2)


def test_equilibrium_gives_each_state_a_line(command):
    assert re.search(r"Policy, good +run\nPolicy, worn +service", command("equilibrium", "machine"))


def test_equilibrium_as_json(command):
    found = json.loads(command("equilibrium", "electricity", "--json"))
    assert found["pure_nash"] == "found"
    assert {key: value for key, value in found.items() if "nash" not in key} == {
        "weighted_price": 14,
        "consumer_cost": 280,
        "production_cost": 220,
        "unserved": 10,
        "hhi": pytest.approx(10_000 / 6),
        "residual_supply_index": {
            f"{fuel}-{n}": pytest.approx(50 / 30) for fuel in ("oil", "gas", "coal") for n in (1, 2)
        },
        "price": 14,
        "price_low": 12,
        "price_high": 16,
        "volume": 20,
        "buyer_profit": 260,
        "seller_profit": 60,
        "structural_buyer_power": pytest.approx(160 / 260 - 1),
        "structural_seller_power": pytest.approx(160 / 60 - 1),
    }
    no_trade = command("equilibrium", "electricity", "--json", "--set", "sellers.cost=99")
    assert json.loads(no_trade)["price"] is None
    swept = json.loads(command("equilibrium", "pricing-rules", "--json"))
    assert [(case["case"], case["price"]) for case in swept] == [(n, 31.5) for n in range(4)]


def test_check_gives_the_size_and_the_spacing(command):
    printed = command("check", "npt")
    assert "21,600,000" in printed
    assert "spacing of learners' offers is 0.4138 to 1.379" in printed  # 12 / 29 and 40 / 29


def test_a_wide_summary_is_cut_to_the_terminal(command):
    printed = command("run", "npt", "--runs", "2", "--rounds", "3", "--no-report")
    assert "Efficiency" in printed
    assert "summary.csv has every measure" in printed
    assert max(len(line) for line in printed.splitlines()) <= 120


def test_list_and_schema(command):
    printed = command("list")
    for name in ("double-auction", "modified-roth-erev", "electricity", "pentapalli"):
        assert name in printed
    assert "q_k ← (1 − φ) q_k" in command("list", "roth-erev")
    assert "price_floor" in command("list", "double-auction")
    assert "market" in json.loads(command("schema"))["properties"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "nothing.toml"], "nothing.toml: is neither a file"),
        (["run", "electricity", "--set", "k"], "KEY=VALUE"),
        (["run", "electricity", "--set", "market.k=high"], 'must be a number, not "high"'),
        (["run", "electricity", "--runs", "0"], "runs: must be at least 1"),
        (["run", "electricity", "--runs", "few"], "--runs"),
        (["reproduce", "ntp"], "npt"),
        (["reproduce", "npt", "--against", "none.csv"], "none.csv: cannot be read"),
        (["list", "roth"], "roth-erev"),
    ],
)
def test_bad_input_exits_with_2_and_no_traceback(command, arguments, words):
    printed = command(*arguments, status=2)
    assert words in printed
    assert "Traceback" not in printed
    assert not Path("results").exists()


def test_a_failed_claim_exits_with_1(command, monkeypatch):
    monkeypatch.setattr(Npt, "overrides", {"rounds": 20})
    printed = command("reproduce", "npt", "--runs", "5", "--out", "out", status=1)
    assert "claims failed" in printed
    assert not pd.read_csv("out/claims.csv")["holds"].all()


def test_users_text_reaches_the_terminal_as_typed(command):
    text = shipped_scenarios()["electricity"].read_text(encoding="utf-8")
    text = text.replace("three buyers", r"[/bold] :smile: \u001b[2J")
    write("mine.toml", text + '[sweep."[red]x"."[blue]y"]\n"market.k" = 0')
    printed = command("run", "mine.toml", "--rounds", "2", "--no-report")
    for typed in ("[/bold] :smile: \\x1b[2J", "[red]x", "[blue]y"):
        assert typed in printed
    assert '"[/x]"' in command("check", "electricity", "--set", "buyers.rule=[/x]", status=2)


@pytest.mark.parametrize("module", ["acesim.cli.main", "acesim.recording.pieces", "acesim.api"])
def test_help_and_workers_import_neither_mesa_nor_matplotlib(module):
    code = f"import sys, {module}; print({{'mesa', 'matplotlib'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_first_run_says_that_it_compiles_and_the_next_reuses_the_cache():
    call = [sys.executable, "-m", "acesim", "run", "electricity", "--runs", "2", "--no-report"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(Path("cache").absolute())}
    first, second = (
        subprocess.run(call, env=environment, capture_output=True, text=True, check=True).stderr
        for _ in range(2)
    )
    assert (first.count("compiling"), second.count("compiling")) == (1, 0)


def test_every_public_name_loads():
    assert all(getattr(acesim, name) for name in acesim.__all__)


def test_report_draws_stored_results_again_with_a_studys_claims(command):
    command("run", "stag-hunt", "--rounds", "5", "--runs", "2", "--no-report", "--out", "game")
    assert "report.html" in command("report", "game")
    assert Path("game/figures/captions.csv").exists()
    assert "holds no study" in command("report", "game", "--against", "a.csv", status=2)
    assert "is not a result folder" in command("report", "nowhere", status=2)
    acesim.reproduce("beans", runs=2, out="study")
    Path("study/report.html").unlink()
    command("report", "study")
    assert "circles the best price" in Path("study/report.html").read_text(encoding="utf-8")


def test_fit_prints_and_stores_what_it_finds(command):
    write("lab.csv", "who,round,own,rival\n=a,1,1,0\n=a,2,0,0\nb,1,0,1\nb,2,0,1\n")
    options = [
        "--column",
        "subject=who",
        "--column",
        "action=own",
        "--action",
        "1=C",
        "--action",
        "0=D",
    ]
    arguments = ["fit", "lab.csv", "--scenario", "prisoners-dilemma", *options]
    printed = command(
        *arguments, "--rule", "best-response", "ewa", "--fix", "imagination=1", "--starts=1"
    )
    assert re.search(r"random +0 +-2.77 +5.55 +5.55 +-2.77", printed)  # 4 ln ½
    assert "imagination = 1" in Path("results/fit-lab-1/rules.toml").read_text(encoding="utf-8")
    assert "is in use" in command(*arguments, "--rule", "ewa", "--out", "results", status=2)


def test_compare_and_check_agree_with_python(command):
    command("run", "pricing-rules", "--runs", "3", "--rounds", "9", "--no-report", "--out", "out")
    printed = command(
        "compare", "out", "--by", "pricing", "--measure", "volume", "--csv", "gaps.csv"
    )
    assert "Volume is the same under pay-as-bid as under uniform for both rules" in printed
    assert pd.read_csv("gaps.csv")["difference"].tolist() == [0, 0]
    assert acesim.equilibrium("electricity")["price"].tolist() == [14]
    small, large = (acesim.check(acesim.load("electricity", {"runs": n})) for n in (1, 100_000))
    assert large.disk == 100_000 * small.disk
    assert large.memory - small.memory < 5e8


def test_reproduce_all_prints_one_table_and_fails_if_any_claim_does(command, monkeypatch):
    for name in set(STUDIES) - {"axelrod", "vriend"}:
        monkeypatch.delitem(STUDIES, name)
    printed = command("reproduce", "all", "--runs", "5", "--out", "out")
    assert printed.count("Holds") == 1
    assert "axelrod: The totals" in printed
    assert "vriend: Under social" in printed
    monkeypatch.delitem(STUDIES, "axelrod")
    assert "2 of 2 claims failed" in command("reproduce", "all", "--runs", "1", status=1)
    assert (
        acesim.reproduce_all(runs=1)[["study", "holds"]].values.tolist() == [["vriend", False]] * 2
    )


def test_list_new_schema_and_report_are_in_python_too(command):
    kinds = acesim.available().groupby("kind")["name"].agg(set)
    assert (kinds["study"], kinds["scenario"]) == (set(STUDIES), set(shipped_scenarios()))
    assert acesim.schema() == json.loads(command("schema"))
    assert acesim.new("mine", "chicken") == [Path("mine.toml")]
    scenario = acesim.load("mine", {"runs": 2, "rounds": 5, "average_last": 1})
    assert "only in memory" in refusal(acesim.write_report, acesim.run(scenario))
    assert acesim.write_report(acesim.run(scenario, out="out", report=False)).is_file()


def test_python_gets_the_notes_that_the_commands_print():
    scenario = acesim.load("matching-pennies", {"runs": 1, "rounds": 2, "average_last": 1})
    expected = ["No pure Nash equilibrium exists."]
    assert acesim.run(scenario).notes == acesim.check(scenario).notes == expected
