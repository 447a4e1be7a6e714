import numpy as np
import plain_calvano
import pytest

import acesim
from acesim.runner import progress
from acesim.studies.calvano import Calvano
from acesim.studies.cliff import Cliff

# The paper's model, with exploration that falls 40 times as fast.
SMALL = {"rules.algorithm.exploration_decay": 1.6e-4, "stop_when_stable": 5000, "rounds": 500_000}


def test_the_cliff_holds_and_fails_for_a_walker_that_discounts_otherwise():
    assert acesim.reproduce("cliff", out="out").claims["holds"].tolist() == [True] * 4
    changes = {"rules.walker.discount": 0.8, "rounds": 300}
    results = acesim.run(Cliff().scenario(2).updated(changes))
    assert Cliff().assess(results).claims["holds"].tolist() == [True, False, False, False]


@pytest.fixture(scope="module")
def small():
    return acesim.run(Calvano().scenario(200).updated(SMALL))


def test_a_small_calvano_agrees_with_the_single_purpose_loop(small):
    profits = plain_calvano.profits()
    theirs = np.array(
        [plain_calvano.one_run(profits, s, 1.6e-4, 5000, 500_000) for s in range(400)]
    )
    ours = small.runs[["last_round", "cycle_seller_profit"]].to_numpy() / [1, 2]
    errors = np.hypot(ours.std(axis=0) / 200**0.5, theirs.std(axis=0) / 400**0.5)
    assert (np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) < 4 * errors).all()


def test_it_punishes_and_returns_but_misses_the_figures_of_the_full_model(small):
    holds = Calvano().assess(small).claims["holds"].tolist()
    assert holds == [True, True, False, False, True, True]


def test_with_no_memory_nothing_is_punished():
    results = acesim.run(
        Calvano().scenario(10).updated(SMALL | {"market.observation": "none", "rounds": 2000})
    )
    assert set(results.runs["rival_response"]) == {0}
    holds = Calvano().assess(results).claims["holds"]
    assert not holds[[1, 4]].any()


@pytest.mark.parametrize("change", [{"sellers.second.count": 2}, {"sellers.second.cost": 0.5}])
def test_with_three_firms_or_unequal_costs_the_prices_follow_the_benchmarks(change):
    market = acesim.load("calvano", change).cases[0].build_market()
    found = market.benchmarks()
    low, high = min(found["nash_prices"]), max(found["collusive_prices"])
    assert market.prices[[0, -1]] == pytest.approx([1.1 * low - 0.1 * high, 1.1 * high - 0.1 * low])


@pytest.mark.parametrize("workers", [1, 2])
def test_long_work_tells_its_progress_and_the_time_left(workers, monkeypatch, capsys):
    monkeypatch.setattr(progress, "FIRST_WORD", 0)
    monkeypatch.setattr(progress, "SECONDS_BETWEEN", 0)
    rounds = 15_000_000 if workers == 2 else 1000  # long enough for a worker to leave a note
    keys = {"rounds": rounds, "runs": 2, "rules.algorithm.exploration_decay": 0}
    acesim.run(acesim.load("calvano", keys), workers=workers)
    lines = [line for line in capsys.readouterr().err.splitlines() if "done; at most 0:" in line]
    assert set(lines) - {line for line in lines if line.startswith("50%")}
