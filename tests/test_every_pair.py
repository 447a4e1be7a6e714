"""Every rule runs in every market, or is refused at load with the reason."""

import re

import pytest
from support import auction, beans, cournot, game

import acesim
from acesim.scenario.catalog import MARKETS, RULES

TWO = [{"cost": 2}, {"cost": 1, "cost_slope": 0.1, "capacity": 45}]
PRICES = {"min": 1, "max": 10, "count": 10}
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
}
OF_LABELS = ["matrix-game", "decision-process", "cliff-walk"]
REFUSED = {
    "truthful": ("the truthful action", ["posted-price", "cournot", *OF_LABELS]),
    "derivative-follower": ("actions along one or two numeric axes", OF_LABELS),
}


def built_in(registry):
    return [each for each in registry.members() if each.__module__.startswith("acesim.")]


@pytest.mark.parametrize("market", built_in(MARKETS), ids=lambda each: each.name)
@pytest.mark.parametrize("rule", built_in(RULES), ids=lambda each: each.name)
def test_the_pair_passes_both_checkers_or_is_refused(rule, market):
    """The checkers require the same play alone, in a batch and in Mesa."""
    examples = [build for name, build in EXAMPLES.items() if name.split(",")[0] == market.name]
    assert examples, f"add an example of {market.name}"
    reason, markets = REFUSED.get(rule.name, ("", []))
    for build in examples:
        if market.name in markets:
            message = f'"{rule.name}" needs {reason}.* "{market.name}" does not provide'
            with pytest.raises(acesim.InputError, match=re.compile(message)):
                build(rule.name)
        else:
            acesim.check_rule(rule, build(rule.name))
            acesim.check_market(market, build(rule.name))


def test_the_shipped_comparison_has_every_rule_and_draws_efficiency_and_market_power():
    scenario = acesim.load("every-rule", {"rounds": 20, "runs": 3})
    used = {choice.type for case in scenario.cases for choice in case.rules.values()}
    assert used == set(built_in(RULES))
    results = acesim.run(scenario, out="out")
    page = (results.folder / "report.html").read_text(encoding="utf-8")
    titles = ["Efficiency", "Buyer market power", "Seller market power"]
    assert re.findall(r'alt="(.*?) by case"', page)[:3] == titles
    ax = results.plot_cases("seller_market_power")
    assert ax.get_yticklabels()[0].get_text() == "truthful"
    assert ax.lines[0].get_xdata()[0] == pytest.approx(5 / 3)
