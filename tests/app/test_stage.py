"""The app's settings, controls and frames, with no browser."""

import base64
import io

import numpy as np
import pytest
from PIL import Image
from support import beans, electricity, refusal, write
from toys import race

import acesim
from acesim.app.controls import as_text, controls_of, from_text
from acesim.app.panels import Board, Version
from acesim.app.setup import Setup, scenario_file
from acesim.app.stage import Stage
from acesim.app.trace import Trace
from acesim.scenario.catalog import MARKETS, RULES
from acesim.scenario.shipped import shipped_scenarios


def pixels(frame):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(frame.image.split(",")[1]))), int)


def played(setup, rounds):
    stage = Stage({"spec": setup.scenario()})
    for _ in range(rounds):
        stage.step()
    stage.draw()
    return stage


@pytest.mark.parametrize("name", shipped_scenarios())
def test_every_shipped_scenario_is_drawn_and_its_download_replays_it(name):
    source = acesim.load(name)
    stage = played(Setup.of(source, len(source.cases) - 1).with_side_by_side(True), 12)
    saved = acesim.load(write("saved.toml", scenario_file(stage.spec, stage.round)), {"runs": 1})
    assert acesim.run(saved).series.to_csv(index=False) == stage.series_file()
    assert len(stage.shown[1]) >= 3


def test_every_declared_key_has_a_control_whose_text_reads_back_as_its_value():
    for component in (*RULES.members(), *MARKETS.members()):
        controls = list(controls_of(component.Parameters, {}, ()))
        assert {control.path[0] for control in controls} == set(component.Parameters.model_fields)
    for value in (0.1, 4500, 1e-9, "C", "12", [[1, 2.5]], {"price": 7, "quantity": 30}, None):
        assert from_text(as_text(value)) == value


def test_the_keys_of_demand_follow_its_type():
    setup = Setup.of(beans()).with_value(("market", "demand"), {"type": "shoppers"})
    assert "market.demand.valuation: is required" in refusal(setup.scenario)
    controls = controls_of(acesim.PostedPrice.Parameters, setup.keys["market"], ("market",))
    sliders = {control.path[-1]: control.slider for control in controls}
    assert (sliders["bargain_hunters"], sliders["valuation"]) == ((0, 1, 0.01), None)
    assert sliders["revision_probability"] == (0.01, 1, 0.01)
    assert "slope" not in sliders


def test_a_rule_keeps_its_keys_only_within_its_family():
    setup = Setup.of(electricity(rules__learner__recency=0.3))
    assert (
        setup.with_rule("rules", "learner", "roth-erev").keys["rules"]["learner"]["recency"] == 0.3
    )
    assert setup.with_rule("rules", "learner", "ewa").keys["rules"] == {"learner": {"type": "ewa"}}


def test_splitting_a_group_changes_no_play_until_one_part_is_changed():
    whole = Setup.of(electricity()).with_side_by_side(True)
    split = whole.split("learner")
    assert played(split, 20).series_file() == played(whole, 20).series_file()
    case = split.with_rule("rivals", "buyers", "truthful").scenario().cases[1]
    assert [choice.type.name for choice in case.rules.values()] == ["truthful", "roth-erev"]


def test_a_long_run_is_shown_as_the_means_of_its_stretches():
    scenario = beans(rule="roth-erev", rounds=1003)
    trace = Trace(acesim.MarketModel(scenario))
    for done in range(1003):
        trace.step()
        if done % 97 == 0:
            trace.view()
    view, series = trace.view(), acesim.run(scenario).series
    means = series.groupby((series["round"] - 1) // 16)["price"].mean()
    assert view.rounds.tolist() == [*range(16, 1003, 16), 1003]
    assert view.measures["price"] == pytest.approx(means.to_numpy())
    offers = acesim.run(scenario).trader_series["offer"]
    assert view.whole.details["offer"][:, 0] == pytest.approx(
        offers.groupby(offers.index // 4).mean()
    )


def test_a_frame_over_kept_axes_equals_one_drawn_afresh():
    stage = played(Setup.of(electricity()), 3)
    stage.step()
    stage.draw()
    model, views = (
        stage.models[0],
        [Version(stage.traces[0].view(), stage.traces[0].courses(stage.names[0]))],
    )
    fresh = Board(model.market, model.batch.case, stage.names).frames(views)

    for place in (0, 3):  # the two whose axes do not depend on what came before
        assert np.abs(pixels(stage.shown[1][place]) - pixels(fresh[place])).mean() < 1
    assert stage.shown[1][0].image != played(Setup.of(electricity()), 3).shown[1][0].image


def test_a_run_that_ends_stops_the_stage():
    stage = played(Setup.of(race(rounds=99)), 99)
    assert not stage.running
    assert stage.models[0].measures["distance"] in (10, 11)


def test_the_page_shows_a_cycle_as_a_band_and_benchmarks_as_events_left_them():
    """From any start, three best replies at once come to alternate about the Nash price of 40."""
    keys = {"sellers.rule": "best-response", "events": [{"round": 600, "sellers.cost": 60}]}
    trace = Trace(acesim.MarketModel(acesim.load("cournot", keys)))
    for _ in range(601):
        trace.step()
    price = trace.courses("")["price"]
    assert (price.values[-3], price.band[:, -3].mean()) == pytest.approx((40, 40), abs=3)
    assert np.ptp(price.band[:, -3]) > 10
    assert [(round, own["Nash"]) for round, own in price.steps] == [(1, 40), (600, 70)]


def test_with_truthful_offers_the_price_stays_on_a_competitive_line_that_follows_the_load():
    keys = {"sellers.plants.rule": "truthful", "sellers.wind.rule": "truthful"}
    keys["market.pricing"] = "uniform"
    trace = Trace(acesim.MarketModel(acesim.load("power-week", keys)))
    for _ in range(203):
        trace.step()
    price = trace.courses("")["price"]
    assert [own["Competitive"] for _, own in price.steps] == pytest.approx(price.values)
    assert np.ptp(price.values) > 5


@pytest.mark.parametrize("name", ["electricity", "cournot", "bean-seller"])
def test_no_label_is_cut_off_at_the_left_edge_of_a_frame(name):
    for frame in played(Setup.of(acesim.load(name)), 1000).shown[1]:
        assert pixels(frame)[:, 0].min() > 200, frame.title
