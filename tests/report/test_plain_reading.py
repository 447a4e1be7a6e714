"""What a reader who has only the page would take it to say."""

import re
from html import unescape
from pathlib import Path

import pandas as pd
import pytest
from support import auction, beans, cournot

import acesim
from acesim.report.endings import ending_section
from acesim.report.page import TEMPLATES


def page():
    return unescape(Path("out/report.html").read_text(encoding="utf-8"))


def cards(html):
    """Each row of a table that becomes cards on a phone, as pairs of a label and a cell."""
    rows = (re.findall(r'data-label="([^"]*)">([^<]*)', own) for own in html.split("<tr>"))
    return [own for own in rows if own]


def first_picture():
    return re.search(r'alt="([^"]*)"', page().partition("<h2>")[0])[1]


def test_a_card_says_which_case_or_theory_each_number_is_of():
    # The price lies the share k of the way from the ask of 10 to the bid of 20.
    acesim.run(auction([(1, 10)], [(1, 20)], top={"sweep": {"market.k": [0, 0.2, 1]}}), out="out")
    assert dict(cards(page())[0]) == {
        "Measure": "Price (per unit)",
        "Case 0: k = 0": "10",
        "Case 1: k = 0.2": "12",
        "Case 2: k = 1": "20",
        "Competitive": "15",
    }
    assert "The cases are named by k." in page()


def test_many_named_cases_open_with_their_amounts_and_a_theory_is_none_of_them():
    named = {name: {"market.k": k / 4} for k, name in enumerate("abcde")}
    top = {"sweep": {"split": named}, "verdict_measure": "price"}
    acesim.run(auction([(1, 10)], [(1, 20)], top=top), out="out")
    assert first_picture() == "Price by case"
    assert page().count('alt="Price by case"') == page().count('alt="Price, against a"') == 1
    theories = [own for own in cards(page()) if own[0][1] == "Theory"]
    assert {own[1] for own in theories} == {("", "Competitive")}
    assert all(any(cell for _, cell in own[2:]) for own in theories)


def test_cases_with_theories_of_their_own_get_a_line_each():
    acesim.run(beans(top={"sweep": {"sellers.cost": [2, 4]}}), out="out")
    lines = re.findall("<li>(.*?)</li>", page().partition("<h2>")[0])
    assert [re.findall(r"(\d) \(Monopoly", own) for own in lines[-2:]] == [["6"], ["7"]]


def test_a_lone_learner_opens_with_what_it_found():
    acesim.run("machine", runs=2, rounds=200, out="out")
    assert first_picture() == "Values and policy, in run 0"
    assert "The pictures here" not in page()


def test_a_mean_of_two_equilibria_is_told_as_both():
    results = acesim.run("stag-hunt", runs=10, rounds=200)
    stags = round(results.runs["row plays stag"].sum())
    assert 1 < stags < 9
    first = acesim.write_up(results).answer[0]
    assert first.endswith(f"It was 3 in {10 - stags} runs and 4 in {stags} runs.")


def test_runs_that_all_agree_are_said_to():
    first = acesim.write_up(acesim.run("prisoners-dilemma", runs=10)).answer[0]
    assert first.startswith("Payoff came to 1 per round in all 10 runs (95% interval")


def test_a_mean_of_only_some_runs_says_so():
    top = {"verdict_measure": "price"}
    results = acesim.run(auction([(1, 10)], [(1, 20)], "random", 1, 20, top, span=10))
    traded = (results.runs["volume"] > 0).sum()
    assert 1 < traded < 20
    assert f"(in the {traded} of 20 runs with a value)" in acesim.write_up(results).answer[0]


def test_the_key_that_matters_most_is_named_for_each_part():
    """With k = 0 the price is the seller's cost, and with k = 1 the buyer's value."""
    sweep = {
        "market.k": [0, 1],
        "sellers.cost": {"min": 1, "max": 9},
        "buyers.value": {"min": 11, "max": 19},
    }
    top = {"sweep": sweep, "sampling": {"method": "sobol", "points": 32}}
    results = acesim.run(auction([(1, 5)], [(1, 15)], top=top | {"verdict_measure": "price"}))
    assert (
        acesim.write_up(results)
        .answer[-1]
        .endswith(
            "in price is sellers' cost (100%) under k = 0 and buyers' value (100%) under k = 1."
        )
    )


@pytest.mark.parametrize(("share", "is_doubted"), [(0.01, False), (0.47, True)])
def test_an_equilibrium_with_much_left_to_gain_is_put_in_doubt(share, is_doubted):
    results = acesim.run("prisoners-dilemma", runs=2)
    results.endings["relative_gain"] = share
    assert ("cannot tell it from luck" in ending_section(results).paragraphs[0]) == is_doubted


def test_a_judgement_has_words_on_its_page_and_keys_in_its_table():
    sweep = {"sellers.count": [2, 3], "market.demand.intercept": [100, 60]}
    scenario = cournot([{"cost": 10}], "ewa").updated({"rounds": 10, "sweep": sweep})
    acesim.judge(scenario, "sellers.count", runs=2, budget=0, out="out")
    shown = re.sub("<[^>]*>", " ", page().partition("<body>")[2].partition("<h2>The scenario")[0])
    assert "demand intercept = 60" in shown
    assert not re.findall(r"[a-z]\.[a-z]+ =|market\.\w|“your”", shown)
    assert "market.demand.intercept = 60" in set(pd.read_csv("out/judgement.csv")["variation"])


def test_a_verdict_with_two_colons_keeps_its_whole_opening():
    macro = TEMPLATES.get_template("answer.html.jinja").module.answer
    html = macro("Volume: the runs cannot tell: where they settled, a; where they did not, b.")
    assert "<p>Volume: the runs cannot tell:</p>" in html
    assert re.findall("<li>(.*?)</li>", html) == [
        "where they settled, a;",
        "where they did not, b.",
    ]


def test_a_learned_choice_has_the_digits_of_print():
    """The grid has steps of 40 / 127."""
    results = acesim.run("vriend", runs=1, rounds=2000)
    rows = acesim.write_up(results).tables["What was learned in case 0"].rows
    assert {row[2].partition(" = ")[2] for row in rows} <= {
        f"{40 * step / 127:.4g}" for step in range(128)
    }
