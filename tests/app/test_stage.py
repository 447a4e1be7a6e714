"""The app's play, numbers and frames, with no browser."""

import base64
import io
import queue

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from PIL import Image
from support import beans, electricity, write
from toys import race

import acesim
from acesim.app import trace as trace_module
from acesim.app.many_runs import spreads_of
from acesim.app.player import Player
from acesim.app.replay import scenario_file
from acesim.app.setup import Setup
from acesim.app.stage import Stage
from acesim.app.stretches import Stretches
from acesim.app.trace import Trace
from acesim.scenario.shipped import shipped_scenarios


def pixels(frame):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(frame.image.split(",")[1]))), int)


def played(scenario, rounds):
    stage = Stage(Setup.of(scenario, 0).scenario())
    stage.play(rounds)
    return stage


def with_many_runs(stage, runs=20):
    return stage.draw(spreads_of(stage.spec, stage.round, runs, lambda done: None))


def cells(numbers, label):
    return next(row[1:] for row in numbers.rows if row[0].startswith(label))


@pytest.mark.parametrize("name", shipped_scenarios())
def test_every_shipped_scenario_is_drawn_and_its_download_replays_it(name):
    source = acesim.load(name)
    stage = Stage(Setup.of(source, len(source.cases) - 1).with_side_by_side(True).scenario())
    assert len(stage.draw().frames) >= 3
    stage.play(12)
    saved = acesim.load(write("saved.toml", scenario_file(stage.spec, stage.round)), {"runs": 1})
    assert acesim.run(saved).series.to_csv(index=False) == stage.series_file()
    assert all(table.ending for table in with_many_runs(stage, 2).numbers)


@settings(derandomize=True, deadline=None)
@given(st.integers(2, 9), st.lists(st.integers(1, 40), min_size=1, max_size=8))
def test_stretches_are_the_same_however_the_rounds_come(most, blocks):
    sums, lasts = Stretches(most, ()), Stretches(most, (), last=True)
    values = np.arange(1, sum(blocks) + 1)
    for block in np.split(values, np.cumsum(blocks)[:-1]):
        sums.add(block), lasts.add(block)
    parts = [values[first : first + sums.every] for first in range(0, len(values), sums.every)]
    assert len(parts) <= most
    assert sums.rows.tolist() == [own.sum() for own in parts]
    assert lasts.rows.tolist() == lasts.ends.tolist() == [own[-1] for own in parts]
    count, total = sums.latest(1)
    assert (count, total) == (len(parts[-1]), parts[-1].sum())


def test_a_long_run_is_shown_as_the_means_of_its_stretches(monkeypatch):
    monkeypatch.setattr(trace_module, "LONGEST_BLOCK", 50)
    monkeypatch.setattr(trace_module, "SERIES_ROWS", 600)
    scenario = beans(rule="roth-erev", rounds=1003)
    trace = Trace(scenario.cases[0])
    for last in (1, 98, 1003):
        trace.play(last)
    view, series = trace.view(), acesim.run(scenario).series
    means = series.groupby((series["round"] - 1) // 8)["price"].mean()
    assert view.rounds.tolist() == [*range(8, 1003, 8), 1003]
    assert view.measures["price"] == pytest.approx(means.to_numpy())
    by_trader = acesim.run(scenario).trader_series
    offers = by_trader["offer"].groupby(by_trader.index // 4).mean()
    assert view.whole.details["offer"][:, 0] == pytest.approx(offers)
    assert view.path.actions[:, 0].tolist() == by_trader["action"][-50:].tolist()
    in_pairs = acesim.run(scenario.updated({"record_every": 2})).series
    pd.testing.assert_frame_equal(trace.table(), in_pairs)


def test_the_table_has_the_watched_run_beside_many_and_how_they_end():
    results = acesim.run(electricity(rounds=1000, runs=20))
    (numbers,) = with_many_runs(played(acesim.load("electricity"), 1000)).numbers
    last, recent, mean, middle, theory = cells(numbers, "Price")
    prices = results.runs["price"]
    assert float(last) == pytest.approx(results.series["price"][999], abs=0.005)
    assert float(recent) == pytest.approx(prices[0], abs=0.005)
    assert float(mean.split(" ± ")[0]) == pytest.approx(prices.mean(), abs=0.005)
    ends = [float(own) for own in middle.split(" to ")]
    assert ends == pytest.approx(np.quantile(prices, [0.1, 0.9]), abs=0.05)
    assert theory == "14"
    assert numbers.ending.lower().startswith(results.endings["ending"][0])


def test_every_entry_of_a_tournament_has_its_mean_over_the_whole_match():
    (numbers,) = played(acesim.load("axelrod"), 250).draw().numbers
    assert (len(numbers.rows), numbers.header[1]) == (11, "Mean of\nlast 250")
    totals = acesim.run("axelrod", runs=1, rounds=250).runs.iloc[0]
    assert float(cells(numbers, "defector")[1]) == pytest.approx(totals["defector scores"], 1e-3)


def test_a_frame_over_kept_axes_equals_one_drawn_afresh():
    stage = played(electricity(), 3)
    before = stage.draw().frames
    stage.play(4)
    kept, fresh = stage.draw().frames, played(electricity(), 4).draw().frames
    for place in (0, 3):  # the two whose axes do not depend on what came before
        assert np.abs(pixels(kept[place]) - pixels(fresh[place])).mean() < 1
    assert kept[0].image != before[0].image


def test_a_run_that_ends_says_that_it_has_converged():
    stage = played(race(rounds=99), 99)
    assert not stage.can_play
    assert stage.status.startswith("Converged")
    assert stage.traces[0].last_round()["distance"] in (10, 11)


def test_the_page_shows_a_cycle_as_a_band_and_benchmarks_as_events_left_them():
    """From any start, three best replies at once come to alternate about the Nash price of 40."""
    keys = {"sellers.rule": "best-response", "events": [{"round": 600, "sellers.cost": 60}]}
    stage = played(acesim.load("cournot", keys), 601)
    (spread,) = spreads_of(stage.spec, 601, 20, lambda done: None)
    price = spread.behind(stage.traces[0].courses("")["price"], "price")
    assert price.values[-3] == pytest.approx(40, abs=3)
    assert np.ptp(price.band[:, -3]) > 10
    assert [(round, own["Nash"]) for round, own in price.steps] == [(1, 40), (600, 70)]


def test_with_truthful_offers_the_price_stays_on_a_competitive_line_that_follows_the_load():
    keys = {"sellers.plants.rule": "truthful", "sellers.wind.rule": "truthful"}
    stage = played(acesim.load("power-week", keys | {"market.pricing": "uniform"}), 203)
    price = stage.traces[0].courses("")["price"]
    assert [own["Competitive"] for _, own in price.steps] == pytest.approx(price.values)
    assert np.ptp(price.values) > 5
    _, recent, *_, theory = cells(stage.draw().numbers[0], "Price")
    assert recent == theory


@pytest.mark.parametrize("name", ["electricity", "cournot", "bean-seller"])
def test_no_label_is_cut_off_at_the_left_edge_of_a_frame(name):
    for frame in played(acesim.load(name), 1000).draw().frames:
        assert pixels(frame)[:, 0].min() > 200, frame.title


def test_a_long_skip_can_be_stopped_and_many_runs_then_catch_up():
    player, states = Player(Setup.of(beans(rule="roth-erev", runs=3)).scenario()), queue.Queue()
    player.on_state = states.put
    player.start()
    player.skip(10**9)
    while not states.get(timeout=90).shown.round:
        pass
    player.pause()
    while (state := states.get(timeout=90)).is_moving or state.is_busy:
        pass
    player.close()
    assert 0 < state.shown.round < 10**9
    assert state.shown.numbers[0].header[2] == "Mean of\n3 runs"
    assert not state.shown.numbers[0].ending.startswith("As of")
