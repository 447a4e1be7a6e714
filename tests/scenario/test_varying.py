"""Keys that are drawn or follow a series, against arithmetic and against plain scenarios."""

import jsonschema
import numpy as np
import pandas as pd
import pytest
from pydantic import Field
from support import LINEAR, auction, beans, benchmarks_of, cournot, refusal, write
from toys import Bandit, toy

import acesim
from acesim import Batch, Need
from acesim.app.controls import as_text, controls_of, from_text
from acesim.app.replay import scenario_file
from acesim.app.setup import Setup
from acesim.app.stage import Stage
from acesim.app.trace import Trace
from acesim.cases.varying import market as varying, versions
from acesim.cases.varying.draw import Draw
from acesim.results.first_run import first_run

PRICES = {"min": 2, "max": 10, "count": 17}
PLAYED = ("action", "profit")
FEW = {"min": 0, "max": 60, "count": 7}


def choice(*values, **more):
    return {"draw": "choice", "values": list(values), **more}


def uniform(low, high, **more):
    return {"draw": "uniform", "min": low, "max": high, **more}


def monopoly(intercept, cost=2, rule="fictitious-play", **keys):
    demand = LINEAR | {"intercept": intercept}
    return beans([{"cost": cost}], rule, prices=PRICES, demand=demand, **keys)


def duopoly(intercept=100, cost=10, rule="ewa", **keys):
    demand = {"type": "inverse-linear", "intercept": intercept, "slope": 1}
    return cournot([{"cost": cost, "count": 2}], rule, quantities=FEW, demand=demand, **keys)


def history(scenario, runs=range(3), rounds=30, case=0, **how):
    """Each detail, and the actions, as [rounds, traders, runs]."""
    batch, rows = Batch(scenario.cases[case], runs, **how), []
    for _ in range(rounds):
        rows.append([*batch.step().details, batch.actions])
    return dict(zip([*batch.market.details, "action"], np.swapaxes(rows, 0, 1), strict=True))


def assert_same(one, other):
    for name in one.keys() & other.keys():
        np.testing.assert_array_equal(one[name], other[name], name)


@acesim.step
def _harvest(actions, growth, stock, payoffs):
    for run in range(len(stock)):
        for player in range(len(actions)):
            payoffs[player, run] = actions[player, run] * stock[run] / 100
        stock[run] += growth - actions[:, run].sum()


@pytest.fixture(params=["plain", "compiled"])
def pond(request):
    """A market with state, which its keys both start and move."""

    class Pond(acesim.Market):
        name = "pond"
        repeats = False

        class Parameters(acesim.Market.Parameters):
            growth: float = Field(2.0, description="Added to the stock in each round")
            start: float = Field(100.0, description="The first stock")
            nets: int = Field(3, description="The actions")

        def prepare(self):
            return [acesim.Actions.grid(catch=range(self.parameters.nets))] * len(self.traders)

        def setup(self):
            self.state("stock", (), self.parameters.start)

        def payoff_bounds(self):
            return -1000, 1000

        def clear(self, actions):
            payoffs = actions * self.stock / 100
            self.stock = self.stock + (self.parameters.growth - actions.sum(axis=0))
            return acesim.Outcome(payoffs)

    class CompiledPond(Pond):
        name = "compiled-pond"

        @acesim.compiled
        def clear(self, actions):
            _harvest(actions, self.parameters.growth, self.stock, paid := np.empty(actions.shape))
            return acesim.Outcome(paid)

    def scenario(**keys):
        name = "pond" if request.param == "plain" else "compiled-pond"
        players = [{"rule": "ewa", "count": 2}]
        return acesim.Scenario(rounds=40, market={"type": name, **keys}, players=players)

    return scenario


@pytest.fixture
def bidders():
    class Bidder(acesim.Entry):
        value: float

    class Offer(acesim.Market):
        """Each buyer takes or leaves a unit at the price."""

        name = "offer"
        sides = {"buyer": Bidder}  # noqa: RUF012
        live_keys = ("value", "market.price")

        class Parameters(acesim.Market.Parameters):
            price: float = Field(0.55, description="Of a unit")

        def prepare(self):
            return [acesim.Actions.grid(units=[0, 1])] * len(self.traders)

        def payoff_bounds(self):
            return -1, max(acesim.levels_of(unit.keys.value).max() for unit in self.units)

        def clear(self, actions):
            return acesim.Outcome(actions * (self.live["value"] - self.live["market.price"]))

    def scenario(value, **market):
        buyers = [{"rule": "fictitious-play", "count": 8, "value": value}]
        return acesim.Scenario(rounds=40, market={"type": "offer", **market}, buyers=buyers)

    return scenario


@pytest.mark.parametrize(("observed", "prices"), [(True, [5, 7]), (None, [6, 6])])
def test_a_monopolist_learns_the_best_price_for_what_it_sees(observed, prices):
    played = history(monopoly(choice(80, 120, observed=observed)), rounds=600)
    late = {name: own[-50:] for name, own in played.items()}
    for intercept, price in zip((80, 120), prices, strict=True):
        assert set(late["offer"][late["drawn_market_demand_intercept"] == intercept]) == {price}


@pytest.mark.parametrize(("observed", "prices"), [(None, [5.5, 6.5]), (False, [6, 6])])
def test_a_trader_sees_its_own_draw_unless_told_not_to(observed, prices):
    played = history(monopoly(100, choice(1, 3, observed=observed)), rounds=600)
    for cost, price in zip((1, 3), prices, strict=True):
        assert set(played["offer"][-50:][played["drawn_cost"][-50:] == cost]) == {price}


def test_a_context_is_the_common_draw_with_a_traders_own():
    batch = Batch(duopoly(choice(90, 110, observed=True), choice(0, 5, 10)).cases[0], range(50))
    *_, intercept, cost = batch.step().details
    np.testing.assert_array_equal(batch.round.contexts, (intercept == 110) + 2 * cost / 5)
    assert (cost[0] != cost[1]).any()
    assert batch.market.context_shares == pytest.approx([1 / 6] * 6)


def test_rules_plan_for_their_own_share_of_the_rounds_and_know_their_own_cost():
    sellers = [{"cost": choice(0, 6, 6), "rule": "a"}, {"cost": choice(0, 6, observed=False)}]
    top = {"rules": {"a": {"type": "ewa"}}}
    batch = Batch(cournot(sellers, "ewa", 900, top=top, quantities=FEW).cases[0], [0])
    assert [rule.planned_rounds for rule in batch.groups[0].rules] == pytest.approx([300, 600])
    assert batch.groups[1].rule.planned_rounds == 900
    for context, cost in enumerate((0, 6)):
        known = varying.in_context(batch.market, [0], context).marginal_cost()
        assert known[:, 0] == pytest.approx([cost, 3])


def test_the_levels_of_each_distribution():
    assert Draw(**uniform(0, 1)).numbers.tolist() == [own / 10 for own in range(11)]
    normal = Draw(draw="normal", mean=2, sd=0.5, levels=5).numbers
    assert (normal.mean(), normal.std(), normal[2]) == pytest.approx((2, 0.5, 2))
    assert (normal[4] - 2) / (normal[3] - 2) == pytest.approx(1.281552 / 0.524401, 1e-5)


@pytest.mark.parametrize("persistence", [0, 0.7, 1])
def test_shares_and_autocorrelation(persistence):
    scenario = monopoly(choice(80, 120, 120, 120, persistence=persistence), rule="random")
    high = history(scenario, range(4000), 10)["drawn_market_demand_intercept"][:, 0] == 120
    assert high.mean(axis=1) == pytest.approx([0.75] * 10, abs=0.03)
    for lag in (1, 2):
        correlation = np.corrcoef(high[lag:].ravel(), high[:-lag].ravel())[0, 1]
        assert correlation == pytest.approx(persistence**lag, abs=0.025)


@pytest.mark.parametrize("form", [choice, lambda value: {"values": [value] * 3}])
def test_one_value_plays_as_the_plain_number(form):
    assert_same(history(duopoly(form(100), form(10))), history(duopoly()))


def test_a_series_plays_as_the_same_changes_as_events():
    values = [100, 80, 80, 130, 95]
    events = [
        {"round": round, "market.demand.intercept": values[(round - 1) % 5]}
        for round in range(2, 21)
    ]
    how = {"rule": "fictitious-play", "rounds": 20, "runs": 3}
    scenarios = (
        duopoly({"values": values}, **how),
        duopoly(top={"events": events, "average_last": 5}, **how),
    )
    series, changes = map(acesim.run, scenarios)
    pd.testing.assert_frame_equal(series.series, changes.series)
    assert series.references("price") == pytest.approx(changes.references("price"))


def test_a_market_follows_a_dated_file():
    write("demand.csv", "Date,Level\n2024-01-02,60\n2024-01-01,40\n")
    scenario = monopoly({"file": "demand.csv", "columns": ["Level"], "scale": 2}, rounds=4)
    series = acesim.run(scenario, out="dated").series
    assert series["time"].dt.day.tolist() == [1, 2, 1, 2]
    demand = np.tile([80, 120], 2) - 10 * series["price"].fillna(12)
    assert series["volume"].tolist() == pytest.approx(demand.clip(0).tolist())
    assert acesim.open_results("dated").market(0).period == 2


def test_draws_are_paired_across_cases():
    sweep = {
        "sellers.rule": ["ewa", "random"],
        "market.demand.intercept": [100, choice(90, 110)],
        "sellers.cost.max": [10, 20],
    }
    scenario = duopoly(cost=uniform(0, 10, levels=3), top={"sweep": sweep})
    costs = [history(scenario, case=case)["drawn_cost"] / (1 + case % 2) for case in range(8)]
    assert np.ptp(costs, axis=0).max() == 0 < np.ptp(costs[0])


@pytest.mark.parametrize("few", [256, 2])
def test_a_run_is_the_same_however_it_is_played(few, monkeypatch):
    scenario = duopoly(choice(90, 110, persistence=0.5), uniform(0, 10, levels=3), rounds=40)
    expected = history(scenario)
    monkeypatch.setattr(versions, "FEW", few)
    monkeypatch.setattr(varying, "BYTES_KEPT", 0)
    assert_same(history(scenario), expected)
    acesim.check_market(acesim.Cournot, scenario)


@pytest.mark.parametrize("rule", ["roth-erev", "q-learning", "derivative-follower", "genetic"])
def test_a_lone_trader_in_a_lone_run_plays_as_in_a_batch(rule):
    scenario = monopoly(choice(80, 120, observed=True), rule=rule, rounds=200)
    among = {name: own[..., 1:2] for name, own in history(scenario, rounds=200).items()}
    assert_same(history(scenario, [1], 200), among)


@pytest.mark.parametrize("few", [256, 2])
def test_each_run_moves_its_own_state(pond, few, monkeypatch):
    monkeypatch.setattr(versions, "FEW", few)
    scenario = pond(growth=choice(0, 1, 5), start=choice(50, 200, persistence=1))
    played = history(scenario, range(20))
    catch = played["action"].sum(axis=1)
    changes = played["drawn_market_growth"][:, 0] - catch
    stocks = played["drawn_market_start"][:, 0] + changes.cumsum(axis=0) - changes
    assert played["profit"] == pytest.approx(played["action"] * stocks[:, None] / 100)
    acesim.check_market(scenario.cases[0].market_type, scenario)


def test_episodes_and_states_go_on_through_draws():
    keys = {"market.step_reward": choice(-1, -2), "market.horizon": 6, "rounds": 40}
    scenario = acesim.load("cliff", keys | {"average_last": 10, "sweep": {}})
    played = history(scenario)
    stepped = played["profit"] > -50
    assert (played["profit"] == played["drawn_market_step_reward"])[stepped].all()
    acesim.check_market(acesim.CliffWalk, scenario)


def test_a_key_that_changes_the_actions_is_refused(pond):
    assert "with market.nets = 3: a trader's number of actions" in refusal(pond, nets=choice(2, 3))
    assert "whole number, not 3.5, which can be drawn" in refusal(pond, nets=choice(2, 3, 3.5, 4))


def test_a_market_may_read_a_key_live(bidders):
    scenario = bidders(uniform(0, 1))  # 11⁸ joint values, if it did not
    played = history(scenario, rounds=200)
    assert (played["action"][-20:] == (played["drawn_value"][-20:] > 0.55)).all()
    acesim.check_market(scenario.cases[0].market_type, scenario)
    model = acesim.MarketModel(scenario)
    model.step()
    assert [own.value for own in model.traders.values()] == played["drawn_value"][0, :, 0].tolist()
    paid = history(bidders(1, price={"values": [0.25, 0.5]}))["profit"]
    assert paid[-2:, 0, 0].tolist() == [0.75, 0.5]
    assert history(bidders(1))["profit"][-1] == pytest.approx(0.45)


def test_bounds_hold_over_all_values_and_benchmarks_are_their_means():
    scenario = monopoly(choice(80, 120, 120), rounds=200, runs=2)
    rule = Batch(scenario.cases[0], [0]).groups[0].rule
    assert (rule.lowest_payoff, rule.highest_payoff) == (0, 250)
    results = acesim.run(scenario)
    assert results.references("price")["Monopoly"] == pytest.approx((5 + 7 + 7) / 3)
    assert "averaged over the draws" in results.manifest["cases"][0]["notes"][0]
    assert benchmarks_of(duopoly(choice(70, 130)))["nash_price"] == pytest.approx(40)


def test_efficiency_is_against_each_rounds_own_benchmark():
    scenario = auction([(1, choice(1, 2, 9))] * 2, [(1, 5), (1, choice(3, 8))], rounds=50, runs=3)
    assert acesim.run(scenario).runs["efficiency"].tolist() == pytest.approx([100] * 3)
    acesim.check_market(acesim.DoubleAuction, scenario)


def test_the_auctions_own_series_go_together_with_others():
    bids = [({"values": [1, 2]}, 10)]
    scenario = auction([(5, 2)], bids, rounds=4, price_cap={"values": [50, 60]})
    assert acesim.run(scenario).references("volume")["Competitive"] == 1.5
    scenario = auction([(5, choice(2, 4))], bids, "ewa", rounds=40, demand_bands=2, span=2)
    assert acesim.run(scenario).references("price")["Competitive"] == 3
    assert len(Batch(scenario.cases[0], [0]).groups[0].rules) == 4
    acesim.check_market(acesim.DoubleAuction, scenario)


def test_events_start_change_and_end_a_draw():
    events = [
        {"round": 11, "sellers.cost": choice(0, 4)},
        {"round": 21, "sellers.cost.values": [6, 8]},
        {"round": 31, "sellers.cost": 3},
    ]
    scenario = duopoly(rounds=40, top={"events": events})
    costs = history(scenario, rounds=40)["drawn_cost"].reshape(4, -1)
    assert [set(own) for own in costs] == [{10}, {0, 4}, {6, 8}, {3}]
    assert len(acesim.equilibrium(scenario)) == 4
    again = acesim.Scenario(**scenario.cases[0].document())
    assert_same(history(again, rounds=40), history(scenario, rounds=40))


def test_a_stored_folder_is_reopened_and_drawn():
    scenario = monopoly(uniform(80, 120, persistence=0.9), choice(1, 2), rounds=300, runs=2)
    acesim.run(scenario, out="stored", workers=2)
    results = acesim.open_results("stored")
    last = results.trader_series.query("run == 0").iloc[-1]
    title = " ".join(results.plot("profit-curve").get_title().split())
    assert title == f"In the last round, sellers.seller-1.cost = {last['drawn_cost']:g}"
    prices, profits = results.plot("profit-curve").lines[0].get_data()
    assert profits[:5] == pytest.approx(((prices - last["drawn_cost"]) * (100 - 10 * prices))[:5])
    drawn = first_run(results, 0).market.parameters.demand.intercept
    assert drawn == last["drawn_market_demand_intercept"]
    assert "at the draws last seen" in results.plot("probabilities").get_xlabel()


def test_mesa_agents_read_the_rounds_draw_and_change_other_keys():
    class Monopolist(acesim.Trader):
        def choose(self):
            return self.actions.nearest(price=(10 + self.cost) / 2)

    model = acesim.MarketModel(monopoly(100, choice(2, 4), rounds=20), trader_class=Monopolist)
    (trader,) = model.traders.values()
    trader.capacity = 7
    for _ in range(20):
        model.step()
        assert (trader.offer, trader.quantity) == (5 + trader.drawn_cost / 2, 7)
    assert "with [[events]]" in refusal(trader.change, cost=choice(1, 2))
    trader.cost = 6
    model.step()
    assert trader.offer == 8


def test_an_outside_learner_observes_its_draw():
    env = acesim.gymnasium_env(monopoly(100, choice(1, 3), rounds=20), "seller-1")
    seen, _ = env.reset(seed=0)
    for _ in range(10):
        cost = 1 + 2 * seen.argmax()
        seen, reward, *_ = env.step(8)
        assert reward == (6 - cost) * 40


def test_the_app_edits_a_draw_or_a_series_as_text():
    demand = LINEAR | {"intercept": choice(80, 120), "slope": {"values": [10, 12]}}
    setup = Setup.of(beans(demand=demand, prices=PRICES, rounds=10))
    model = acesim.PostedPrice.Parameters
    for control in controls_of(model, setup.keys["market"], ("market",)):
        if control.path[-1] in ("intercept", "slope"):
            setup = setup.with_value(control.path, from_text(as_text(control.value)))
    assert_same(history(setup.scenario()), history(setup.source))
    trace = Trace(setup.scenario().cases[0])
    assert trace.view().market.parameters.demand.slope == 10
    trace.play(2)
    assert trace.view().market.parameters.demand.slope == 12


def test_the_apps_download_replays_its_draws():
    scenario = duopoly({"values": [90, 110]}, choice(5, 10, persistence=0.5), rounds=20)
    stage = Stage(Setup.of(scenario).with_side_by_side(True).scenario())
    stage.play(12)
    stage.draw()
    saved = acesim.load(write("saved.toml", scenario_file(stage.spec, stage.round)), {"runs": 1})
    assert acesim.run(saved).series.to_csv(index=False) == stage.series_file()


def test_the_schema_admits_draws():
    scenario = duopoly(choice(90, 110), uniform(0, 10, levels=2))
    jsonschema.validate(scenario.document, acesim.schema())


def test_foregone_payoffs_are_those_of_the_runs_own_draw():
    batch = Batch(monopoly(choice(80, 120)).cases[0], range(9), [Need.FOREGONE_PAYOFFS])
    outcome, prices = batch.step(), np.linspace(2, 10, 17)[:, None]
    expected = (prices - 2) * (outcome.details[-1, 0] - 10 * prices).clip(0)
    assert outcome.foregone_payoffs[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"cost": uniform(-1, 1)}, "cost: must be at least 0, not -1.0, which can be drawn"),
        (
            {"intercept": {"values": [5, -2]}},
            "intercept: must be more than 0, not -2.0, in round 2",
        ),
        ({"cost": {"draw": "uniform", "min": 1}}, 'a "uniform" draw needs min and max'),
        ({"cost": choice(1, levels=3)}, 'a "choice" draw takes values; not levels'),
        ({"cost": choice(1, persistance=1)}, 'did you mean "persistence"'),
        ({"cost": uniform(2, 1)}, "below its min"),
        ({"cost": uniform(0, 1, levels=101)}, "10,201 joint values"),
        ({"intercept": uniform(1, 2, levels=201, observed=True)}, "tell 201 values apart"),
        ({"memory": choice(0, 1)}, "market.memory: holds for a whole run"),
        ({"cost": choice(1, 2), "timing": "alternating"}, "learn apart by context"),
        (
            {"cost": choice(1, 2), "top": {"events": [{"round": 1, "sellers.cost.values": [1]}]}},
            "its number of levels",
        ),
    ],
)
def test_what_cannot_vary_is_refused(keys, words):
    assert words in refusal(duopoly, **keys)


def test_a_rules_number_is_refused():
    rule = {"type": "ewa", "imagination": choice(0, 1)}
    assert "only a number of the market" in refusal(duopoly, rule=rule)


def dilemma(temptation, rule="random", overrides=(), **market):
    payoffs = [[[3, 3], [0, 5]], [[temptation, 0], [1, 1]]]
    document = {
        "rounds": 30,
        "runs": 3,
        "market": {"type": "matrix-game", "actions": ["C", "D"], "payoffs": payoffs, **market},
        "players": [{"rule": rule, "count": 2}],
    }
    return acesim.Scenario(**document).updated(dict(overrides))


def test_a_games_payoff_can_be_drawn():
    played = history(dilemma(choice(4, 8)), range(20))
    tempted = (played["action"][:, 0] == 1) & (played["action"][:, 1] == 0)
    drawn = played["drawn_market_payoffs_2_1_1"][:, 0]
    assert set(drawn[tempted]) == {4, 8}
    np.testing.assert_array_equal(played["profit"][:, 0][tempted], drawn[tempted])


def test_a_games_payoff_can_follow_a_series_and_be_stored():
    scenario = dilemma({"values": [4, 8, 6]})
    jsonschema.validate(scenario.document, acesim.schema())
    results = acesim.run(scenario, out="stored", report=False)
    rows = acesim.open_results(results.folder).trader_series
    actions, paid = (rows.pivot(index="round", columns="trader", values=n) for n in PLAYED)
    tempted = (actions.iloc[:, 0] == 1) & (actions.iloc[:, 1] == 0)
    assert tempted.sum() > 3
    assert paid.iloc[:, 0][tempted].tolist() == [[6, 4, 8][n % 3] for n in paid.index[tempted]]


def test_a_number_in_a_list_is_set_by_its_position():
    set_later = dilemma(5, "ewa", {"market.payoffs.2.1.1": 9})
    assert_same(history(set_later), history(dilemma(9, "ewa")))
    assert "items are 1 to 2" in refusal(dilemma, 5, overrides={"market.payoffs.3.1.1": 9})


def test_noise_can_be_drawn_or_follow_a_series():
    """Noise of 1 turns every choice of a cooperator into the only other action."""
    drawn = history(dilemma(5, "cooperator", noise=choice(0, 1)))
    assert set(drawn["action"].ravel()) == {0, 1}
    np.testing.assert_array_equal(drawn["action"], drawn["drawn_market_noise"])
    in_turn = history(dilemma(5, "cooperator", noise={"values": [0, 1]}))["action"]
    assert (in_turn == np.arange(30)[:, None, None] % 2).all()


def test_the_key_at_fault_is_named_among_others():
    grid = FEW | {"count": choice(3, 4)}
    message = refusal(cournot, [{"cost": choice(1, 2)}], quantities=grid)
    assert message.startswith("with market.quantities.count = 4: a trader's number of actions")
    grid = FEW | {"min": choice(0, 1, 40), "max": choice(30, 60, 70)}
    assert "must be more than min" in refusal(cournot, [{"cost": 1}], quantities=grid)


def test_a_fit_is_refused():
    scenario = duopoly(cost=choice(1, 2), rounds=10)
    assert "cost is drawn" in refusal(acesim.fit, acesim.run(scenario), scenario, ["ewa"])


def test_a_table_of_a_plug_ins_own_may_have_a_key_named_draw():
    class Points(acesim.Rule.Parameters):
        draw: float

    class League(Bandit):
        name = "league"

        class Parameters(Bandit.Parameters):
            points: dict[str, float]
            prizes: Points

    keys = {"type": "league", "points": {"draw": 1, "values": 3}, "prizes": {"draw": 2}}
    given = toy(keys, ["random"]).cases[0].market_parameters
    assert (given.points, given.prizes.draw) == ({"draw": 1, "values": 3}, 2)
