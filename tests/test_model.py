import copy
import inspect
import pickle

import ipyvuetify
import mesa
import numpy as np
import pandas as pd
import pytest
import solara
from mesa.visualization import SolaraViz, make_plot_component
from support import auction, cournot, electricity, refusal
from toys import race, toy

import acesim
from acesim import MarketModel, Trader


def stepped(model, rounds):
    for _ in range(rounds):
        model.step()
    return model


def test_it_is_a_mesa_model_whose_collector_equals_the_batch_series():
    model = MarketModel(electricity(), run=2)
    assert isinstance(model, mesa.Model)
    assert [isinstance(agent, mesa.Agent) for agent in model.agents] == [True] * 9
    model.run_model()
    collected = model.datacollector.get_model_vars_dataframe()
    assert list(collected) == [
        "round", "price", "volume", "efficiency", "buyer_market_power", "seller_market_power"
    ]  # fmt: skip
    series = acesim.run(electricity()).series.query("run == 2").reset_index(drop=True)
    pd.testing.assert_frame_equal(collected, series[list(collected)], check_exact=True)
    last = series.iloc[-1].drop(["case", "run", "round"]).to_dict()
    assert {name: model.measures[name] for name in last} == last


def test_users_add_reporters():
    model = MarketModel(
        electricity(),
        model_reporters={"gain": lambda model: model.measures["seller_profit"]},
        agent_reporters={"name": "name", "cost": "cost", "action": "action"},
    )
    collector = stepped(model, 10).datacollector
    sellers = collector.get_agent_vars_dataframe().dropna(subset="cost")
    assert sellers["name"].iloc[0] == "oil-1"
    assert sellers["offer"].to_numpy() == pytest.approx(
        sellers["cost"] + sellers["action"] * 40 / 29
    )
    gains = collector.get_model_vars_dataframe()["gain"]
    assert sellers.groupby("Step")["profit"].sum().to_numpy() == pytest.approx(gains)


def test_a_subclass_may_choose_and_its_rule_learns_from_what_it_played():
    class Stubborn(Trader):
        def choose(self):
            return self.actions.nearest(price=37)

    model = stepped(MarketModel(electricity(), trader_class={"city": Stubborn}), 100)
    city = model.traders["city"]
    assert (type(city), type(model.traders["factory"])) == (Stubborn, Trader)
    assert city.offer == 37
    assert city.probabilities[-1] > 0.95


def test_a_subclass_may_skip_learning_or_change_the_payoff():
    class Deaf(Trader):
        def learn(self):
            pass

    class Taxed(Trader):
        def learn(self):
            super().learn(self.profit - 1)

    tables = {"it": {"type": "replay", "actions": [2]}}
    classes = {"player-1": Deaf, "player-2": Taxed}
    model = stepped(MarketModel(toy("bandit", ["it"] * 3, tables=tables), trader_class=classes), 1)
    (heard,) = model.batch.groups[0].rule.heard
    assert heard.active.ravel().tolist() == [False, True, True]
    assert heard.payoff.ravel().tolist()[1:] == [1, 2]


def dilemma(rule):
    return acesim.load("prisoners-dilemma", {"rules.own": rule, "players.rule": "own"})


EWA = {"type": "ewa", "attraction_decay": 0.9, "experience_decay": 0.9, "sensitivity": 20}
EWA |= {"initial_experience": 1, "initial_attraction": 0}
WEIGHING = [{"type": "best-response"}, {"type": "fictitious-play"}, EWA | {"imagination": 0.9}]


@pytest.mark.parametrize("rule", WEIGHING, ids=lambda rule: rule["type"])
def test_a_function_of_the_payoff_counts_for_every_action(rule):
    """Defecting always pays more, so one who likes to lose cooperates."""

    class Ascetic(Trader):
        def learn(self):
            super().learn(payoff=lambda profit: min(5 - profit, 5))

    scenario = dilemma(rule)
    first, _ = MarketModel(scenario).traders
    model = stepped(MarketModel(scenario, trader_class={first: Ascetic}), 20)
    played = [trader.actions.label(trader.action) for trader in model.traders.values()]
    assert played == ["C", "D"]
    assert model.outcome.payoffs.ravel().tolist() == [0, 5]
    assert model.outcome.foregone_payoffs[0].ravel().tolist() == [0, 1]


@pytest.mark.parametrize("rule", WEIGHING, ids=lambda rule: rule["type"])
def test_one_number_is_refused_where_the_other_actions_payoffs_matter(rule):
    def learning(change):
        own = type("Own", (Trader,), {"learn": lambda self: Trader.learn(self, change(self))})
        return MarketModel(dilemma(rule), trader_class=own)

    assert "Give a function" in refusal(learning(lambda self: self.profit - 1).step)
    unchanged = stepped(learning(lambda self: self.profit), 5)
    assert unchanged.measures == stepped(MarketModel(dilemma(rule)), 5).measures


def test_a_number_and_a_function_teach_the_same_where_only_the_own_payoff_matters():
    def chances(change):
        own = type("Own", (Trader,), {"learn": lambda self: Trader.learn(self, change(self))})
        scenario = dilemma(EWA | {"imagination": 0, "sensitivity": 1})
        return np.array(stepped(MarketModel(scenario, trader_class=own), 9).probabilities).tolist()

    by_number = chances(lambda self: self.profit / 2)
    assert by_number == chances(lambda self: lambda profit: profit / 2)
    assert by_number != chances(lambda self: None)


def test_every_agent_steps_once_a_round_and_need_not_be_a_trader():
    class Saver(Trader):
        wealth = 0

        def step(self):
            self.wealth += self.profit

    class Regulator(mesa.Agent):
        wealth = None

        def step(self):
            self.model.traders["seller-1"].cost += 1

    scenario = auction([(1, 10)], [(1, 20)], rounds=3, k=0.5, top={"regret": True})
    model = MarketModel(scenario, trader_class=Saver, agent_reporters={"wealth": "wealth"})
    regulator = Regulator(model)
    model.run_model()
    assert model.datacollector.get_model_vars_dataframe()["price"].tolist() == [15, 15.5, 16]
    agents = model.datacollector.get_agent_vars_dataframe()
    seller = agents.xs(model.traders["seller-1"].unique_id, level="AgentID")
    assert seller["wealth"].to_dict() == {1: 5, 2: 9.5, 3: 13.5}
    assert agents.xs(regulator.unique_id, level="AgentID").isna().all(axis=None)


@pytest.mark.parametrize(
    ("choice", "words"), [(12.5, "nearest"), (None, "nearest"), (30, "0 to 29")]
)
def test_a_subclass_that_chooses_no_action_gets_a_clear_error(choice, words):
    confused = type("Confused", (Trader,), {"choose": lambda self: choice})
    with pytest.raises(acesim.ContractError, match=words):
        MarketModel(electricity(), trader_class=confused).step()


def test_a_new_cost_moves_offers_and_benchmarks_and_keeps_what_was_learned():
    model = stepped(MarketModel(electricity()), 30)
    coal, twin = model.traders["coal-1"], model.traders["coal-2"]
    learned = coal.probabilities
    coal.cost = 15
    assert coal.actions.values("price")[[0, -1]].tolist() == [15, 55]
    assert (coal.cost, twin.cost, coal.value) == (15, 11, None)
    assert model.benchmarks["price"] == 15.5  # it and the ask of 16 now bound the price
    assert (coal.probabilities == learned).all()
    model.step()
    assert coal.offer == pytest.approx(15 + coal.action * 40 / 29)


def test_a_change_leaves_other_traders_offers_alone_under_the_default_span():
    model = MarketModel(auction([(1, 10)], [(1, 20)], offers=2))
    model.traders["seller-1"].cost = 2
    assert model.traders["buyer-1"].actions.values("price").tolist() == [10, 20]


def test_a_trader_enters_by_gaining_capacity_and_leaves_by_being_removed():
    model = MarketModel(auction([(0, 10), (5, 14)], [(3, 20)], rounds=3))
    cheap = model.traders["seller-1"]
    model.step()
    cheap.capacity = 5
    model.step()
    cheap.remove()
    model.step()
    collected = model.datacollector.get_model_vars_dataframe()
    assert collected["price"].tolist() == [14, 10, 14]
    assert collected["efficiency"].tolist() == [100] * 3
    assert len(model.agents) == len(model.traders) == 2
    assert "has left the market" in refusal(cheap.change, capacity=1)
    model.remove_all_agents()
    assert stepped(model, 1).measures["volume"] == 0


def test_changes_that_cannot_work_are_refused_and_leave_the_model_whole():
    model, untouched = MarketModel(electricity()), MarketModel(electricity())
    city = model.traders["city"]
    assert "cannot be added" in refusal(Trader, model)
    assert "city.capacity: must be at least 0" in refusal(setattr, city, "capacity", -1)
    assert "city.cost: unknown key" in refusal(setattr, city, "cost", 1)
    assert "number of actions" in refusal(city.change, offers=5)
    assert len(model.agents) == 9
    assert stepped(model, 200).measures == stepped(untouched, 200).measures
    assert "cannot leave" in refusal(
        MarketModel(toy("bandit", ["random"])).traders["player-1"].remove
    )
    assert "no case 3" in refusal(MarketModel, electricity(), case=3)
    assert 'did you mean "seller' in refusal(
        MarketModel, electricity(), trader_class={"selers": Trader}
    )
    assert "rule cannot change" in refusal(setattr, city, "rule", "truthful")


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_goes_on_as_the_original_does(clone):
    model = stepped(MarketModel(electricity()), 10)
    twin = clone(model)
    tables = [stepped(each, 20).datacollector.get_agent_vars_dataframe() for each in (model, twin)]
    assert len(tables[1]) == 30 * 9
    pd.testing.assert_frame_equal(*tables)


def test_the_model_stops_when_its_run_does():
    scenario = race()
    model = MarketModel(scenario)
    model.run_model()
    assert stepped(model, 2).round == acesim.run(scenario).runs["last_round"][0] < 100


def test_rng_replaces_the_seed():
    reseeded = stepped(MarketModel(electricity(), rng=np.int64(3)), 200)
    assert reseeded.measures == stepped(MarketModel(electricity(seed=3)), 200).measures


@pytest.mark.parametrize(
    "make", [np.random.default_rng, np.random.PCG64, np.random.SeedSequence, lambda seed: [seed, 1]]
)
def test_rng_may_be_anything_that_mesa_takes(make):
    one, same, other = (MarketModel(electricity(), rng=make(seed)) for seed in (1, 1, 2))
    assert offers(one) == offers(same) != offers(other)


def offers(model):
    return stepped(model, 3).datacollector.get_agent_vars_dataframe()["offer"].tolist()


def test_none_and_a_shared_generator_give_new_runs_that_can_be_played_again():
    for rng in (None, np.random.default_rng(0)):
        one, other = (MarketModel(electricity(), rng=rng) for _ in range(2))
        assert offers(MarketModel(one.spec)) == offers(one) != offers(other)
    assert offers(MarketModel(electricity())) == offers(MarketModel(electricity(), rng=0))
    assert "rng must be" in refusal(MarketModel, electricity(), rng=object())


def batch_run(seeds, **options):
    """Later versions of Mesa take the seeds apart from the other parameters."""
    keys = {"spec": electricity(rounds=5, seed=9)}
    (options if "rng" in inspect.signature(mesa.batch_run).parameters else keys)["rng"] = seeds
    return pd.DataFrame(mesa.batch_run(MarketModel, keys, display_progress=False, **options))


@pytest.mark.parametrize(("period", "rounds"), [(1, [1, 2, 3, 4, 5]), (2, [1, 3, 5]), (-1, [5])])
def test_a_row_of_batch_run_is_of_one_round(period, rounds):
    rows = batch_run([3], data_collection_period=period).groupby("round")
    assert rows.size().to_dict() == dict.fromkeys(rounds, 9)
    played = acesim.run(electricity(rounds=5, seed=3, runs=1, record=["traders"]))
    expected = played.trader_series.groupby("round")["offer"].agg(list)
    assert rows["offer"].agg(list).tolist() == expected[rounds].tolist()
    assert rows["volume"].first().tolist() == (rows["quantity"].sum() / 2).tolist()


def test_batch_run_with_no_seeds_plays_different_runs():
    rows = batch_run([None] * 3, data_collection_period=1)
    assert rows.groupby("RunId")["offer"].agg(tuple).nunique() == 3


@pytest.mark.parametrize("given", [False, True])
def test_solara_viz_shows_steps_and_resets_it(given):
    scenario = "electricity"  # the latest Mesa takes only plain values in model_params
    model = solara.reactive(MarketModel(scenario))
    keys = {"model_params": {"spec": scenario}} if given else {}
    page = SolaraViz(model, components=[make_plot_component("price")], **keys)
    _, context = solara.render(solara.AppLayout(children=[page]), handle_error=False)
    step, reset = (context.find(ipyvuetify.Btn, children=[n]).widget for n in ("Step", "Reset"))
    step.click()
    assert model.value.round == 1
    if given:
        reset.click()
        assert model.value.round == 0
    else:
        assert "model_params" in refusal(MarketModel)
    context.close()


def test_any_key_of_a_trader_can_be_set():
    model = MarketModel(cournot([{"cost": 20}], rule={"type": "fixed", "action": 10}))
    (firm,) = model.agents
    firm.cost_slope = 2
    model.step()
    assert (firm.cost_slope, firm.value, firm.profit) == (2, None, 10 * (90 - 20) - 10**2)


def test_the_narrowest_name_chooses_a_traders_class():
    kinds = {name: type(name, (Trader,), {}) for name in ("coal-1", "coal", "sellers")}
    traders = MarketModel(electricity(), trader_class=kinds).traders
    found = [type(traders[name]).__name__ for name in ("coal-1", "coal-2", "gas-1", "city")]
    assert found == ["coal-1", "coal", "sellers", "Trader"]
