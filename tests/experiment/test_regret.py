import numpy as np
import pytest
from support import beans, electricity
from toys import batch_of, toy

import acesim


def test_a_seller_that_has_stopped_on_the_wrong_price_has_regret():
    scenario = beans(rule={"type": "fixed", "action": 3}, rounds=10, top={"regret": True})
    results = acesim.run(scenario, out="out")
    assert results.traders["regret"].tolist() == [160 - 70]
    assert results.summary.set_index("measure").loc["largest_regret", "mean"] == 90
    assert "Largest regret" in (results.folder / "report.html").read_text(encoding="utf-8")


def test_it_is_that_of_the_best_fixed_action_over_the_last_rounds_in_a_batch_and_in_mesa():
    scenario = electricity(regret=True, average_last=7, sellers__gas__offers=[1, 2])
    batch, gains = batch_of(scenario, range(4)), []
    for _ in range(30):
        actions = batch.choose()
        again = acesim.Market.foregone_payoffs(batch.market, actions)
        outcome = batch.clear(actions)
        batch.learn(outcome)
        gains.append(again - outcome.payoffs[:, None])
    means = np.mean(gains[-7:], axis=0)
    expected = np.array(
        [means[t, :n].max(axis=0) for t, n in enumerate(batch.market.action_counts)]
    )
    results = acesim.run(scenario)
    assert results.traders["regret"].tolist() == pytest.approx(expected.T.ravel(), abs=1e-9)
    assert results.runs["regret"].tolist() == pytest.approx(expected.mean(axis=0))
    model = acesim.MarketModel(scenario, run=2)
    model.run_model()
    reported = model.datacollector.get_agent_vars_dataframe()["regret"].tail(9)
    assert reported.tolist() == pytest.approx(expected[:, 2], abs=1e-9)


def test_a_run_that_stops_early_has_the_regret_of_its_own_last_rounds():
    scenario = toy("race", ["random"], rounds=50, runs=20, regret=True, average_last=3)
    results = acesim.run(scenario)
    assert results.runs["last_round"].nunique() > 1
    assert results.traders["regret"].tolist() == pytest.approx(2 - results.traders["profit"])


def test_asking_for_it_changes_no_play_and_costs_only_the_last_rounds(monkeypatch):
    calls, foregone = [], acesim.DoubleAuction.foregone_payoffs
    monkeypatch.setattr(
        acesim.DoubleAuction, "foregone_payoffs", lambda *given: calls.append(1) or foregone(*given)
    )
    plain = acesim.run(electricity())
    assert (calls, "regret" in plain.traders) == ([], False)
    assert acesim.run(electricity(regret=True)).series.equals(plain.series)
    assert len(calls) == 3
