"""Each way of breaking a contract is caught, with words that say what to mend."""

import threading

import numpy as np
import pytest
from toys import Corridor, Race, toy

import acesim
from acesim import Actions, Measure, Need, Outcome


class Sound(acesim.Rule):
    """Repeats an action that paid."""

    def setup(self):
        self.state("paid", self.traders)
        self.state("last", self.traders, dtype=int)

    def choose(self, observation):
        return np.where(self.paid > 0, self.last, self.random.integers("new", self.action_counts))

    def learn(self, feedback):
        np.copyto(self.paid, feedback.payoff, where=feedback.active)
        np.copyto(self.last, feedback.action, where=feedback.active)


def variant(base, **members):
    return type("Mine", (base,), {"name": f"checked-{base.registry.kind}", **members})


def undeclared_setup(self):
    self.paid, self.last = np.zeros((2, self.traders, self.runs), int)


def forgetful_learn(self, feedback):
    self.paid[:], self.last[:] = feedback.payoff, feedback.action


def meddling_greedy(self, observation):
    self.paid[:] = 0


def frozen_width_setup(self):
    Sound.setup(self)
    self.zeros = np.zeros((self.traders, self.runs), int)


def uniform(self):
    return np.ones((self.traders, self.max_actions, self.runs)) / self.max_actions


def only_the_first(self, observation):
    return 1.0 * (np.indices(uniform(self).shape)[1] == 0)


GLOBAL = np.random.default_rng(0)
BROKEN_RULES = {
    "Draw from self.random only": {
        "choose": lambda self, seen: GLOBAL.integers(2, size=(self.traders, self.runs))
    },
    "alone and in a batch": {
        "choose": lambda self, seen: self.random.integers("a", 2).max(axis=1, keepdims=True)
    },
    "Declare self.paid, self.last in setup": {
        "setup": undeclared_setup,
        "learn": lambda self, heard: vars(self).update(paid=heard.payoff, last=heard.action),
    },
    "once finished runs are dropped": {
        "setup": frozen_width_setup,
        "choose": lambda self, seen: self.zeros,
    },
    "changes self.paid in learn for traders that sat the round out": {"learn": forgetful_learn},
    "they must only read": {"greedy": meddling_greedy},
    "sum to 1": {"probabilities": lambda self, seen: 2 * uniform(self)},
    "actions that a trader lacks": {"probabilities": lambda self, seen: uniform(self)},
    "gave no chance": {"probabilities": only_the_first},
    "return from greedy an action": {"greedy": lambda self, seen: self.last + 99},
    "must return whole numbers": {"choose": lambda self, seen: self.paid},
    "its actions are numbered 0 to": {"choose": lambda self, seen: self.last + 99},
    "cannot be sent to a worker": {"lock": threading.Lock()},
}


def test_a_sound_rule_passes():
    assert acesim.check_rule(variant(Sound)) is None


@pytest.mark.parametrize("advice", BROKEN_RULES)
def test_a_broken_rule(advice):
    with pytest.raises(acesim.ContractError, match=advice):
        acesim.check_rule(variant(Sound, **BROKEN_RULES[advice]))


@pytest.mark.parametrize(
    ("rule", "advice"),
    [
        (Sound, "has no name"),
        (type("Mine", (acesim.SimpleRule,), {}), "has no name"),
        (dict, "derives from acesim.Rule"),
        (type("Mine", (acesim.Rule,), {"name": "unfinished"}), "must define choose, learn"),
        (type("Mine", (acesim.SimpleRule,), {"name": "half"}), "must define choose, learn"),
    ],
)
def test_a_rule_that_is_not_whole(rule, advice):
    with pytest.raises(acesim.ContractError, match=advice):
        acesim.check_rule(rule)


def test_a_rule_that_suits_no_trial_market_needs_a_scenario():
    rule = variant(Sound, needs=frozenset({Need.ACTION_MASK}))
    with pytest.raises(acesim.InputError, match="give check_rule parameters or a scenario"):
        acesim.check_rule(rule)
    acesim.check_rule(rule, toy("corridor", [rule.name]))
    with pytest.raises(acesim.InputError, match="no trader in the scenario uses"):
        acesim.check_rule(rule, "electricity")


class Pond(acesim.Market):
    """What is taken today is missed tomorrow."""

    measures = (Measure("fish"),)

    def prepare(self):
        return [Actions.grid(nets=[0, 1, 2])] * len(self.traders)

    def setup(self):
        self.state("fish", initial=1.0)

    def payoff_bounds(self):
        return 0, 2

    def clear(self, actions):
        payoffs = actions * self.fish
        self.fish = (self.fish + 1) / (2 + actions.sum(axis=0))
        return Outcome(payoffs, [self.fish])


def changed(**fields):
    def clear(self, actions):
        outcome = Pond.clear(self, actions)
        for name, value in fields.items():
            setattr(outcome, name, value(self))
        return outcome

    return {"clear": clear}


def draining_foregone(self, actions):
    self.fish = self.fish / 2
    return acesim.Market.foregone_payoffs(self, actions)


BROKEN_MARKETS = {
    "one Actions for each": {"prepare": lambda self: Actions.grid(nets=[0, 1])},
    "must give an Outcome": {"clear": lambda self, actions: actions * 1.0},
    "outside its payoff_bounds": {"payoff_bounds": lambda self: (0, 0.1)},
    "pays NaN": changed(payoffs=lambda self: np.full((2, self.runs), np.nan)),
    "Outcome.tallies one array shaped": changed(tallies=lambda self: [self.fish.mean()]),
    "Outcome.details one array shaped": {"details": ("catch", "profit")},
    'must include "profit"': {"details": ("catch",)},
    "Outcome.terminated as booleans": changed(
        terminated=lambda self: np.zeros((1, self.runs), bool)
    ),
    "Declare self.fish in setup": {
        "setup": lambda self: vars(self).update(fish=np.ones(self.runs))
    },
    "must define marginal_cost": {"provides": frozenset({Need.MARGINAL_COST})},
    "must set feature_count": {"provides": frozenset({Need.FEATURES}), "features": 0},
    "must shape its rival_action": {
        "provides": frozenset({Need.RIVAL_ACTION}),
        "rival_action": lambda self: np.zeros(2, int),
    },
    "settle it in begin_round": {
        "provides": frozenset({Need.RIVAL_ACTION}),
        "rival_action": lambda self: GLOBAL.integers(3, size=(2, self.runs)),
    },
    "each context from 0 to 1": {
        "context_shares": (0.5, 0.5),
        "context": lambda self: np.full((2, self.runs), 2),
    },
    "plain numbers": {"benchmarks": lambda self: {"fish": np.ones(2)}},
    "none of its measures: catch": {"pictures": ("catch",)},
    "but clear pays": {"foregone_payoffs": lambda self, actions: np.ones((2, 3, self.runs))},
    "must change nothing": {"foregone_payoffs": draining_foregone},
}


@pytest.mark.parametrize("market", [Race, Corridor])
def test_sound_markets_pass(market):
    acesim.check_market(variant(Pond))
    assert acesim.check_market(market, toy(market.name, ["random"])) is None


def test_a_run_notices_wrong_bounds_too():
    market = variant(Pond, payoff_bounds=lambda self: (-9, -8))
    with pytest.raises(acesim.ContractError, match="outside its payoff_bounds"):
        acesim.MarketModel(toy(market.name, ["random", "random"])).step()


@pytest.mark.parametrize("advice", BROKEN_MARKETS)
def test_a_broken_market(advice):
    with pytest.raises(acesim.ContractError, match=advice):
        acesim.check_market(variant(Pond, **BROKEN_MARKETS[advice]))


def test_a_market_without_defaults_needs_a_scenario():
    with pytest.raises(acesim.InputError, match="give check_market a scenario"):
        acesim.check_market(acesim.Cournot)
