import numpy as np
import pytest
from scipy import stats
from support import auction, electricity, refusal
from toys import batch_of, toy

import acesim


def fixed_ask(**keys):
    top = {"rules": {"it": {"type": "fixed", **keys}}}
    scenario = auction([(1, 10)], [(1, 20)], top=top, offers=11).updated({"sellers.rule": "it"})
    return acesim.run(scenario).traders["offer"][1]


@pytest.mark.parametrize(
    ("keys", "ask"),
    [({}, 10), ({"action": 13}, 13), ({"action": {"price": 14}}, 14), ({"position": -1}, 20)],
)
def test_fixed_plays_the_action_named(keys, ask):
    assert fixed_ask(**keys) == ask


def test_fixed_refuses_an_action_that_the_trader_lacks():
    assert "its nearest is price = 13" in refusal(fixed_ask, action=13.2)
    assert "use 0 to 10" in refusal(fixed_ask, position=11)
    assert "not both" in refusal(fixed_ask, position=1, action=11)
    tables = {"it": {"type": "fixed", "action": "arm 9"}}
    assert "choose from: arm 0" in refusal(toy, "bandit", ["it"], tables=tables)


def test_random_picks_each_of_a_traders_own_actions_equally():
    scenario = electricity(buyers__rule="random", buyers__city__offers=3)
    actions = batch_of(scenario, range(9000)).choose()
    for row, count in ((0, 3), (1, 30)):
        frequencies = np.bincount(actions[row])
        assert len(frequencies) == count
        assert stats.chisquare(frequencies).pvalue > 1e-4


def test_truthful_needs_its_true_price_among_the_offers():
    scenario = auction([(1, 10)], [(1, 20)])
    assert acesim.run(scenario.updated({"sellers.offers": [12, 8, 10]})).traders["offer"][1] == 10
    assert 'not among those of "seller-1"' in refusal(scenario.updated, {"sellers.offers": [8, 12]})


@pytest.mark.parametrize(
    ("name", "bits"),
    [
        ("cooperator", "11111"),
        ("defector", "00000"),
        ("alternator", "10011"),
        ("tit-for-tat", "11010"),
        ("suspicious-tit-for-tat", "01010"),
        ("win-stay-lose-shift", "11001"),
    ],
)
def test_a_classic_strategy_plays_as_its_five_bits(name, bits):
    def moves(rule):
        keys = {"players.learner.rule": rule, "players.rival.rule": "random", "market.noise": 0.2}
        batch = acesim.Batch(acesim.load("evolving-cooperation", keys).cases[0], range(5))
        return [(batch.step(), batch.actions)[1] for _ in range(30)]

    assert np.array_equal(moves(name), moves(bits))
