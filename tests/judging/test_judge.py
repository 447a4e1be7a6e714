import json
from pathlib import Path

import known_markets
import pandas as pd
import pytest
from support import auction, refusal, write

import acesim
from acesim.core.measures import Measure
from acesim.judging.trials import PANEL
from acesim.judging.variations import twice_as_long
from acesim.judging.verdict import verdict_of
from acesim.runner.job import Job


def firms(rule="ewa", rounds=400, **sweep):
    sweep = {"sellers.count": [2, 5], **sweep}
    return known_markets.cournot().scenario(rule, rounds, 12, sweep=sweep)


def test_more_cournot_firms_lower_the_price():
    """At Nash it falls from 20 + 80 / 3 to 20 + 80 / 6."""
    judgement = acesim.judge(firms(rounds=1000), "count", out="out")
    assert json.loads(Path("out/verdict.json").read_text("utf-8")).items() >= {
        ("verdict", "lower"),
        ("sentence", judgement.sentence),
    }
    assert judgement.depends_on == []
    table = pd.read_csv("out/judgement.csv")
    assert [*table.columns[:6]] == [
        "rule",
        "variation",
        "difference",
        "ci_low",
        "ci_high",
        "ending",
    ]
    grids = {"quantities.count = 11", "quantities.count = 41"}
    assert set(table["variation"]) == {"as given", "twice as long", *grids}
    assert set(table["rule"]) == set(PANEL)
    settled = table.query("ending == 'equilibrium' and variation == 'quantities.count = 41'")
    assert len(settled) >= 2
    assert settled["difference"].to_numpy() == pytest.approx(-40 / 3, abs=1.5)
    page = Path("out/report.html").read_text("utf-8")
    places = [page.index(own) for own in ("Price is lower", "<img", "What would reverse it")]
    assert places == sorted(places)
    assert len(judgement.plot().get_yticklabels()) == len(table) + 4


def test_a_result_that_the_span_reverses_depends_on_it():
    """A monopolist asks the most it may, 10 + span, against a cap of 30 on a dearer one's ask."""
    cheap = {"sellers.cost": 10, "market.price_cap": 500}
    sweep = {"plant": {"dear": {"sellers.cost": 30, "market.price_cap": 30}, "cheap": cheap}}
    scenario = auction([(9, 10)], [(8, 999)], "ewa", 300, 4, {"sweep": sweep}, span=40, offers=5)
    judgement = acesim.judge(scenario.updated({"buyers.rule": "truthful"}), "plant", "price")
    assert (judgement.verdict, judgement.depends_on) == ("depends", ["span"])
    best = judgement.table.query("rule == 'fictitious-play'").set_index("variation")["difference"]
    assert best[["as given", "span = 10", "span = 160"]].tolist() == [20, -10, 140]
    assert "; with span = 10 it is lower" in judgement.sentence
    assert judgement.reversals[1].startswith("span = 10")


def test_a_key_with_no_effect_makes_no_difference():
    idle = {"market.price_levels": [5, 9]}
    scenario = known_markets.dilemma().scenario("ewa", 200, 4, sweep=idle)
    assert acesim.judge(scenario, "price_levels").verdict == "no-difference"


def test_runs_that_drift_are_lengthened_within_the_budget():
    slow = {"type": "modified-roth-erev", "recency": 0.04, "experimentation": 0.97}
    slow["initial_propensity"] = 500
    scenario = acesim.load(
        "electricity", {"rules.learner": slow, "sweep": {"market.k": [0.4, 0.6]}}
    )
    spare, ample = (acesim.judge(scenario, "k", budget=own).table for own in (0, 1))
    usual = 1000 * (1 + (spare["topic"] == "length"))
    drifted = spare["ending"] == "drifting"
    assert "your learner" in set(spare["rule"][drifted])
    assert spare["rounds"].equals(usual)
    assert (ample["rounds"] > usual)[drifted & (spare["variation"] == "as given")].all()
    untouched = ~drifted & (spare["topic"] != "length")
    assert ample[untouched].equals(spare[untouched])
    assert (2 * (ample["rounds"] - usual)).sum() <= usual.sum()


def test_it_goes_on_where_it_was_and_gives_the_same_on_workers(monkeypatch):
    scenario, reused, run = firms(rounds=100), [], Job.run
    first = acesim.judge(scenario, "count", out="out", workers=2)
    assert acesim.judge(scenario, "count").table.equals(first.table)

    def watched(job, *given, **keys):
        results = run(job, *given, **keys)
        reused.append(job.rounds_reused == job.plan.rounds)
        return results

    monkeypatch.setattr(Job, "run", watched)
    assert acesim.judge(scenario, "count", out="out").sentence == first.sentence
    assert set(reused) == {True}
    assert "holds another judgement" in refusal(acesim.judge, firms(), "count", out="out")


def test_other_swept_keys_add_rules_and_variations():
    sweep = {"sellers.rule": ["random", "ewa", "best-response"], "sellers.cost": [20, 50]}
    table = acesim.judge(firms(rounds=20, **sweep), "count", runs=2, budget=0).table
    assert set(table["rule"]) == {*PANEL, "your best-response"}
    assert (table["variation"] == "sellers.cost = 50").sum() == 7
    rules = acesim.judge(firms(rounds=20, **sweep), "rule", baseline="ewa", value="best-response")
    assert rules.table["rule"].nunique() == 1


def test_events_keep_their_place_in_a_longer_run():
    event = {"events": [{"round": 51, "sellers.cost": 12}]}
    plain = twice_as_long(auction([(9, 10)], [(8, 99)], rounds=100, top=event).cases[0])
    assert (plain.rounds, plain.events[0].round, plain.average_last) == (200, 101, 20)
    load = {"values": [1] * 30}
    dated = twice_as_long(auction([(9, 10)], [(load, 99)], rounds=100, top=event).cases[0])
    assert (dated.rounds, dated.events[0].round, dated.average_last) == (220, 171, 30)


def rows(*differences, margin=1):
    found = []
    for place, own in enumerate(differences):
        sign = "higher" if own > margin else "lower" if own < -margin else "unclear"
        varied = {"variation": "span = 1", "topic": "span"} if place > 1 else {}
        row = {"rule": "ab"[place % 2], "variation": "as given", "topic": "", "baseline": 100}
        row |= {"difference": own, "ci_low": own - margin, "ci_high": own + margin, "sign": sign}
        found.append(row | varied | {"ending": "equilibrium"})
    return verdict_of(pd.DataFrame(found), Measure("price"), "new", "old")[:2]


def test_the_verdict_follows_from_the_rows():
    assert rows(5, 6, 7, 8) == ("higher", [])
    assert rows(-9, -9, -9, -1, margin=4) == ("lower", [])
    assert rows(5, -5, 5, -5) == ("depends", ["rule"])
    assert rows(5, 5, -5, -5) == ("depends", ["span"])
    assert rows(5, 5, 5, -5) == ("depends", ["rule", "span"])
    assert rows(5, 0, 5, 0) == ("depends", ["rule"])
    assert rows(0, 0.5, 0, -0.5) == ("no-difference", [])
    assert rows(1, -1, 5, 0, margin=4) == ("cannot-tell", [])


def test_refusals():
    assert "is not a swept key" in refusal(acesim.judge, firms(), "pricing")
    assert 'did you mean "price"' in refusal(acesim.judge, firms(), "count", "prise")
    assert "no trader learns" in refusal(acesim.judge, firms("random"), "count")
    assert 'no other value "9"' in refusal(acesim.judge, firms(), "count", value=9)
    assert "from 2 to" in refusal(acesim.judge, firms(), "count", runs=1)
    write("mine.txt", "keep")
    assert "holds other files (mine.txt)" in refusal(acesim.judge, firms(), "count", out=".")
