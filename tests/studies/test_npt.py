import copy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from plain_mesa import PlainMarket
from support import ROOT, refusal, write

import acesim
from acesim.studies import find_study

CELL = ["parameter_set", "rule", "sellers", "buyers", "seller_capacity", "buyer_capacity"]
MEASURES = ["efficiency", "buyer_market_power", "seller_market_power"]
HEADER = ",".join(CELL)


@pytest.fixture(scope="module")
def npt():
    return acesim.reproduce("npt", runs=400, workers=2)


def verdicts(npt, change):
    """Whether each claim holds once the runs have been tampered with."""
    results = copy.copy(npt.results)
    results.runs = change(npt.results.runs)
    return find_study("npt").assess(results).claims["holds"].tolist()


def test_every_claim_holds(npt):
    assert npt.claims["holds"].tolist() == [True] * 6
    assert npt.results.runs.groupby(CELL).size().tolist() == [400] * 54


def test_the_figures_agree_with_the_independent_ones_within_four_standard_errors(npt):
    theirs = pd.read_csv(ROOT / "data" / "npt_independent.csv").set_index(CELL)
    ours = npt.results.runs.groupby(CELL)
    for measure in MEASURES:
        mean, sd = (ours[measure].agg(how).loc[theirs.index] for how in ("mean", "std"))
        error = np.sqrt(sd**2 / 400 + theirs[f"{measure}_sd"] ** 2 / theirs["runs"])
        assert ((mean - theirs[measure]).abs() <= 4 * error + 0.0005).all()


@pytest.mark.parametrize("rule", ["modified", "original"])
def test_a_cell_that_those_figures_lack_agrees_with_plain_mesa(npt, rule):
    cell, theirs = (3, 6, 40, 10), []
    for seed in range(100):
        model = PlainMarket(cell, 30, 0.04, 0.97, 500, modified=rule == "modified", rng=seed)
        for _ in range(1000):
            model.step()
        theirs.append(model.efficiency)
    ours = npt.results.runs.groupby(CELL).get_group(("calibrated-short", rule, *cell))["efficiency"]
    error = np.sqrt(ours.var() / 400 + np.var(theirs, ddof=1) / 100)
    assert abs(ours.mean() - np.mean(theirs)) < 4 * error


def test_the_claims_fail_when_the_two_rules_are_swapped(npt):
    swap = {"original": "modified", "modified": "original"}
    held = verdicts(npt, lambda runs: runs.assign(rule=runs["rule"].map(swap)))
    assert held[:4] == [False] * 4
    assert not held[5]


def test_the_power_claim_fails_when_the_sides_are_swapped_or_nothing_is_decided(npt):
    swap = dict(zip(MEASURES[1:], MEASURES[:0:-1], strict=True))
    assert verdicts(npt, lambda runs: runs.rename(columns=swap))[:5] == [True] * 4 + [False]
    assert not verdicts(npt, lambda runs: runs.assign(seller_market_power=runs[MEASURES[1]]))[4]


def test_cells_below_90_are_listed(npt):
    assert "calibrated-short RCON 1 RCAP 2" in npt.claims["measured"][0]
    assert "best-fit" not in npt.claims["measured"][0]


def test_a_table_of_figures_is_set_beside_ours(npt):
    text = f"{HEADER},Efficiency\nCalibrated long,Modified,6,3,10,10,97.5\n".replace(",", ";")
    section = find_study("npt", write("paper.csv", text)).assess(npt.results).sections[1]
    (row,) = section.tables[0].rows
    assert row[0] == "calibrated-long RCON 2 RCAP 1/2, modified"
    assert row[2:] == ["97.5", "100.0 ± 0.0", "+2.5", "–"]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("best,modified,6,3,10,10,90", 'row 2: unknown parameter_set "best"'),
        ("best-fit,modified,6,3,10,11,90", "row 2: is no cell"),
        ("best-fit,modified,6,3,10,10,90\n" * 2, "row 3: repeats the cell of row 2"),
        ("best-fit,modified,6,3,10,10,", "has no figures"),
    ],
)
def test_a_bad_table_of_figures_is_refused_before_any_work(rows, words):
    assert words in refusal(find_study, "npt", write("paper.csv", f"{HEADER},efficiency\n{rows}"))


def test_the_blank_table_names_every_cell():
    blank = (ROOT / "data" / "npt_blank.csv").read_text().replace(",,,,,,,", ",,90,,,,,")
    assert len(find_study("npt", write("filled.csv", blank)).figures) == 54


def test_pentapalli_holds_under_uniform_pricing_and_can_fail():
    reproduction = acesim.reproduce("pentapalli", workers=2, out="out")
    cases = reproduction.results.manifest["cases"]
    assert {case["scenario"]["market"]["pricing"] for case in cases} == {"uniform"}
    claims = pd.read_csv("out/claims.csv")
    assert list(claims) == ["claim", "source", "expected", "measured", "holds"]
    assert claims["holds"].tolist() == [True]
    assert list(pd.read_csv("out/runs.csv").groupby(CELL).size()) == [100] * 54
    assert "Every claim holds" in Path("out/report.html").read_text(encoding="utf-8")
    reproduction.results.runs["efficiency"] *= -1
    assert not find_study("pentapalli").assess(reproduction.results).holds
