"""A rule written for one trader."""

import numpy as np
import pytest
from support import beans, electricity
from toys import Dice, batch_of, toy

import acesim
from acesim import Need


class Totals(acesim.SimpleRule):
    """Fictitious play that starts on its first action, and takes the first of equals."""

    name = "totals"
    needs = frozenset({Need.FOREGONE_PAYOFFS})

    def setup(self):
        self.totals = [0.0] * len(self.actions)

    def choose(self, observation):
        return self.totals.index(max(self.totals))

    def learn(self, feedback):
        pairs = zip(self.totals, feedback.foregone_payoffs, strict=True)
        self.totals = [total + feedback.rounds * payoff for total, payoff in pairs]

    def describe(self):
        return f"{self.trader} likes {self.actions.label(self.choose(None))}"


@pytest.mark.parametrize("rule", [Totals, Dice])
def test_it_keeps_the_contract(rule):
    assert acesim.check_rule(rule) is None


def test_it_finds_the_best_price_and_says_so():
    results = acesim.run(beans(rule="totals", rounds=10, runs=3))
    assert results.runs["seller_profit"].tolist() == [160] * 3
    assert set(results.learned["description"]) == {"seller-1 likes price = 6"}


def test_each_trader_and_run_has_draws_of_its_own_also_on_workers():
    scenario = electricity(rules__learner={"type": "dice", "faces": 30}, record=["traders"])
    here, there = (acesim.run(scenario, workers=n).trader_series for n in (1, 2))
    assert here.equals(there)
    assert here.groupby(["run", "trader"])["action"].agg(tuple).nunique() == 4 * 9


def test_it_sees_plain_numbers():
    class Watcher(acesim.SimpleRule):
        name = "watcher"
        needs = frozenset({Need.DISCRETE_STATE, Need.FEATURES, Need.ACTION_MASK})

        def choose(self, observation):
            return 1

        def learn(self, feedback):
            self.heard = feedback

    batch = batch_of(toy("corridor", ["watcher"]))
    batch.step()
    batch.step()
    watcher = batch.groups[0].rule.instances[0, 0]
    heard, before = watcher.heard, watcher.heard.observation
    assert (heard.action, heard.payoff, heard.terminated, watcher.round) == (1, 1, True, 2)
    assert (before.discrete_state, before.features, before.action_mask) == (
        1,
        [1, 1],
        [False, True],
    )
    assert (heard.next_observation.discrete_state, watcher.state_count) == (2, 3)
    assert not any(isinstance(each, np.generic) for each in vars(heard).values())


def test_its_actions_follow_a_change_of_cost():
    model = acesim.MarketModel(electricity(sellers__rule="totals"))
    model.traders["oil-1"].cost = 1
    assert model.batch.groups[1].rule.instances[0, 0].actions.axes["price"][0] == 1


def test_a_price_in_place_of_a_position_is_explained():
    class Pricer(Dice):
        name = "pricer"

        def choose(self, observation):
            return 5.5

    with pytest.raises(acesim.ContractError, match=r"not 5\.5; for a price, return self\.actions"):
        acesim.run(beans(rule="pricer"))
