"""Every rule runs in every market, or is refused at load with the reason."""

import re

import pytest
from networks import network
from support import auction, beans, cournot, game, refusal

import acesim
from acesim.base.registry import is_built_in
from acesim.kernels.steps import is_compiled
from acesim.rules.classic import Strategy
from acesim.scenario.catalog import MARKETS, RULES

TWO = [{"cost": 2}, {"cost": 1, "cost_slope": 0.1, "capacity": 45}]
PRICES = {"min": 1, "max": 10, "count": 10}
DILEMMA = ([[3, 0], [5, 1]], [[3, 5], [0, 1]])
EXAMPLES = {
    "double-auction": lambda rule: auction(
        [(10, 11), (7, 16), (0, 12)], [(12, 37), (10, 17)], rule, span=20, offers=6
    ),
    "double-auction, discriminatory, pro rata, rare revision": lambda rule: auction(
        [(10, 11), (7, 11)],
        [(12, 17)],
        rule,
        **{"pricing": "discriminatory", "k": 0.3, "ties": "pro-rata", "revision_probability": 0.4},
        **{"span": 6, "offers": 4},
    ),
    "double-auction, with owners, series, bands and an outage": lambda rule: acesim.load(
        "power-week",
        {"market.pricing": "uniform", "sellers.plants.rule": rule, "market.offers": 3}
        | {"market.withheld": [0, 0.2], "market.demand_bands": [1000]}
        | {"events": [{"round": 25, "sellers.Headland.capacity": 0}]},
    ),
    "double-auction, with a contract and storage": lambda rule: acesim.Scenario(
        rounds=1,
        market={"type": "double-auction", "pricing": "pay-as-bid", "span": 6, "offers": 2},
        buyers=[{"capacity": {"values": [10, 30]}, "value": 30, "rule": "truthful"}],
        sellers=[{"capacity": 40, "cost": 5, "rule": rule, "contract": {"share": 0.2, "price": 8}}],
        storage=[{"power": 5, "energy": 5, "thresholds": [6, 12], "rule": "of storage"}],
        rules={"of storage": {"type": rule}},
    ),
    "power-network": lambda rule: network(
        [(1, 2, 0.1, 0), (2, 3, 0.1, 0), (1, 3, 0.1, 20)],
        [(1, 60, 10), (2, 60, 20, {"cost_slope": 0.1}), (3, 20, 20, {"min_output": 5})],
        [(3, {"values": [30, 70]}, 60)],
        rule,
        **{"pricing": "zonal", "redispatch": "market", "span": 10, "offers": 3},
    ),
    "posted-price": lambda rule: beans(TWO, rule, prices=PRICES),
    "posted-price, with quantities": lambda rule: beans(
        TWO, rule, prices=[2, 4, 6, 8], production="daily", quantities=[0, 20, 40]
    ),
    "posted-price, logit, nine sellers": lambda rule: beans(
        [{"cost": 2, "count": 9}],
        rule,
        prices=PRICES,
        demand={"type": "logit", "quality": 6, "differentiation": 1},
    ),
    "cournot": lambda rule: cournot(
        [*TWO, {"cost": 9, "count": 7}], rule, quantities=[0, 3.3, 7, 21]
    ),
    "posted-price, with memory": lambda rule: beans(
        TWO, rule, prices=[3, 5, 7], observation="last-actions", memory=2
    ),
    "double-auction, seeing the price": lambda rule: auction(
        [(10, 11), (7, 16)], [(12, 20)], rule, span=6, offers=4, observation="last-price"
    ),
    "decision-process": lambda rule: acesim.load("machine", {"players.rule": rule}),
    "cliff-walk": lambda rule: acesim.load("cliff", {"players.rule": rule, "market.horizon": 9}),
    "matrix-game": lambda rule: game([[1, -1, 0], [-2, 3, 1]], [[0, 1, 4], [2, -3, 1]], rule=rule),
    "matrix-game, of two actions, with noise": lambda rule: game(*DILEMMA, rule=rule, noise=0.1),
}
OF_LABELS = ["matrix-game", "decision-process", "cliff-walk"]
REFUSED = {
    "truthful": ("the truthful action", ["posted-price", "cournot", *OF_LABELS]),
    "derivative-follower": ("actions along one or two numeric axes", OF_LABELS),
}
OF_TWO_ACTIONS = [rule.name for rule in RULES.members() if issubclass(rule, Strategy)]


def built_in(registry):
    return [each for each in registry.members() if is_built_in(each.__module__)]


def assert_compiled(scenario, rule):
    """A method that is not compiled would be called in every round."""
    batch = acesim.Batch(scenario.cases[0], [0])
    market, own = batch.market, next(g.rule for g in batch.groups if type(g.rule) is rule)
    seen = [getattr(market, need.name) for need in market.provides if need.known == "before"]
    assert all(map(is_compiled, [market.begin_round, market.clear, market.foregone_payoffs, *seen]))
    assert is_compiled(own.choose) != issubclass(rule, acesim.NeuralNetwork)


@pytest.mark.parametrize("market", built_in(MARKETS), ids=lambda each: each.name)
@pytest.mark.parametrize("rule", built_in(RULES), ids=lambda each: each.name)
def test_the_pair_passes_both_checkers_or_is_refused(rule, market):
    """The checkers require the same play alone, in a batch, in Mesa, and with no tracing."""
    examples = {name: own for name, own in EXAMPLES.items() if name.split(",")[0] == market.name}
    assert examples, f"add an example of {market.name}"
    reason, markets = REFUSED.get(rule.name, ("", []))
    for name, build in examples.items():
        if rule.name in OF_TWO_ACTIONS and "two actions" not in name:
            assert "needs a game of two players who share two actions" in refusal(build, rule.name)
        elif market.name in markets:
            message = f'"{rule.name}" needs {reason}.* "{market.name}" does not provide'
            with pytest.raises(acesim.InputError, match=re.compile(message)):
                build(rule.name)
        else:
            acesim.check_rule(rule, build(rule.name))
            acesim.check_market(market, build(rule.name))
            assert_compiled(build(rule.name), rule)
            played = acesim.run(build(rule.name).updated({"rounds": 40, "runs": 2}))
            assert "unknown" not in set(played.endings["ending"])


@pytest.mark.parametrize("rule", built_in(RULES), ids=lambda each: each.name)
def test_every_rule_that_can_play_the_game_can_enter_a_tournament(rule):
    players = [{"rule": rule.name}, {"rule": "01101"}]
    keys = {"players": players, "sweep": {}, "market.observation": "last-actions"}
    if rule.name in REFUSED:
        assert REFUSED[rule.name][0] in refusal(acesim.load, "axelrod", keys)
    else:
        scenario = acesim.load("axelrod", keys)
        acesim.check_rule(rule, scenario)
        assert acesim.run(scenario, rounds=40, runs=2).endings["ending"].item() != "unknown"
        if rule.name == "random":
            acesim.check_market(scenario.cases[0].market_type, scenario)


def test_the_shipped_comparison_has_every_rule_and_draws_efficiency_and_market_power():
    scenario = acesim.load("every-rule", {"rounds": 20, "runs": 3})
    used = {choice.type for case in scenario.cases for choice in case.rules.values()}
    left_out = (Strategy, acesim.NeuralNetwork)  # they need a game, or an extra
    assert used == {rule for rule in built_in(RULES) if not issubclass(rule, left_out)}
    results = acesim.run(scenario, out="out")
    page = (results.folder / "report.html").read_text(encoding="utf-8")
    titles = ["Efficiency", "Buyer market power", "Seller market power"]
    assert re.findall(r'alt="(.*?) by case"', page)[:3] == titles
    ax = results.plot_cases("seller_market_power")
    assert ax.get_yticklabels()[0].get_text() == "truthful"
    assert ax.lines[0].get_xdata()[0] == pytest.approx(5 / 3)
