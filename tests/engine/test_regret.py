import known_markets
import numpy as np
import pytest
from support import beans, electricity
from toys import batch_of, race

import acesim
from acesim.kernels.steps import in_python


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
    scenario = race(rounds=50, runs=20, regret=True, average_last=3)
    results = acesim.run(scenario)
    assert results.runs["last_round"].nunique() > 1
    assert results.traders["regret"].tolist() == pytest.approx(2 - results.traders["profit"])


def test_asking_for_it_changes_no_play_and_costs_only_the_last_rounds(monkeypatch):
    calls, foregone = [], acesim.DoubleAuction.foregone_payoffs
    counted = acesim.compiled(lambda *given: in_python(calls.append, 1) or foregone(*given))
    monkeypatch.setattr(acesim.DoubleAuction, "foregone_payoffs", counted)
    plain = acesim.run(electricity())
    for_the_ending = len(calls)
    assert "regret" not in plain.traders
    assert acesim.run(electricity(regret=True)).series.equals(plain.series)
    assert len(calls) == 2 * for_the_ending + 3


def test_a_truthful_buyer_has_none_that_counts():
    """The buyer could shade its bid, but it does not learn, and the sellers are at Nash."""
    results = acesim.run(known_markets.tight().scenario("fictitious-play", 500, 3, regret=True))
    assert results.runs[["regret", "largest_regret"]].to_numpy().tolist() == [[0, 0]] * 3
    assert results.traders.query("side == 'buyer'")["regret"].isna().all()


def test_with_bands_it_is_that_of_the_best_action_in_each():
    """A monopolist of cost 0 asks 10 of a buyer of value 10, and 30 of one of value 30."""
    buyers = [
        {"value": {"values": [10, 30]}, "capacity": {"values": [1, 2]}, "rule": "truthful"},
    ]
    market = {"type": "double-auction", "pricing": "pay-as-bid", "demand_bands": 2}
    market |= {"span": 30, "offers": 4}

    def regret(rule):
        sellers = [{"cost": 0, "capacity": 2, "rule": "own"}]
        keys = {"market": market, "buyers": buyers, "sellers": sellers, "rules": {"own": rule}}
        scenario = acesim.Scenario(passes=5, runs=1, regret=True, **keys)
        model = acesim.MarketModel(scenario)
        model.run_model()
        return acesim.run(scenario).runs["regret"].item(), model.traders["seller-1"].regret

    assert regret({"type": "best-response"}) == (0, 0)
    assert regret({"type": "fixed", "action": 10}) == ((60 - 20) / 2,) * 2
