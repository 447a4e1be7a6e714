"""Compiled rules and markets of a user's, and the loop that plays them."""

import numpy as np
import pandas as pd
import pytest
from support import beans
from toys import batch_of, toy

import acesim
from acesim import Need
from acesim.engine.tracing_check import history
from acesim.kernels import steps


@acesim.step
def add(amount, totals):
    totals[0] += amount


def test_gates_nest_and_a_python_step_keeps_its_place_in_the_order():
    now, totals, heard = steps.cell(), steps.cell(), []
    with steps.tracing() as trace:
        add(1, now)
        with steps.when(now, 3):
            add(now.reshape(()), totals)
            with steps.when(totals, 10):
                steps.in_python(lambda: heard.append(totals.item()))
            add(100, steps.cell())
    assert now.item() == 0
    steps.Program(trace).repeat(now, steps.cell(6))
    assert heard == [3 + 4 + 5, 3 + 4 + 5 + 6]


AMOUNT = 1


@acesim.step
def add_the_amount(totals):
    totals[0] += AMOUNT


@pytest.mark.parametrize("is_traced", [False, True])
def test_repeated_steps_nest_and_start_afresh(is_traced):
    seen = []

    def work():
        with (
            steps.repeated(2) as outer,
            steps.repeated(3) as inner,
            steps.repeated(1) as only,
            steps.when(inner.reshape(1)),
        ):
            steps.in_python(lambda: seen.append((outer.item(), inner.item(), only.item())))

    if is_traced:
        with steps.tracing() as trace:
            work()
        work = steps.Program(trace).play
    work(), work()
    assert seen == [(0, 1, 0), (0, 2, 0), (1, 1, 0), (1, 2, 0)] * 2


def test_a_step_follows_a_global_that_has_changed(monkeypatch):
    add_the_amount(totals := steps.cell())
    monkeypatch.setitem(globals(), "AMOUNT", 10)
    add_the_amount(totals)
    assert totals.item() == 11


def test_a_step_can_end_a_block():
    now, until = steps.cell(), steps.cell(99)
    with steps.tracing() as trace:
        add(1, now)
        add(-10, until)
    steps.Program(trace).repeat(now, until)
    assert now.item() == 9


@acesim.step
def move_on(action, active, counts, last):
    for trader, run in np.ndindex(last.shape):
        if active[trader, run]:
            last[trader, run] = (action[trader, run] + 1) % counts[trader]


class Cycler(acesim.Rule):
    name = "cycler"

    def setup(self):
        self.state("last", self.traders, dtype=int)

    @acesim.compiled
    def choose(self, observation):
        return self.last

    @acesim.compiled
    def learn(self, feedback):
        move_on(feedback.action, feedback.active, self.action_counts, self.last)


def played(rule, **top):
    scenario = toy("bandit", [rule], rounds=7, **top)
    return acesim.run(scenario).trader_series["action"].tolist()


def variant(name, **members):
    return type("Mine", (Cycler,), {"name": name, "__module__": __name__, **members}).name


def test_a_compiled_rule_plays_alike_here_and_on_workers():
    assert played("cycler") == [0, 1, 2, 0, 1, 2, 0]
    acesim.check_rule(Cycler)
    scenario = beans(rule="cycler", rounds=20, runs=4)
    pd.testing.assert_frame_equal(acesim.run(scenario, workers=2).runs, acesim.run(scenario).runs)


@acesim.step
def wipe(values, wanted):
    if not ~wanted:
        values[:] = -9


def test_a_step_gets_true_booleans_and_cannot_spoil_the_results():
    def learn(self, feedback):
        Cycler.learn(self, feedback)
        wipe(feedback.payoff, True)

    wipe(values := np.zeros(1), True)
    assert values.item() == -9
    results = acesim.run(toy("bandit", [variant("wiper", learn=acesim.compiled(learn))], rounds=3))
    assert results.trader_series["profit"].tolist() == [0, 1, 2]


def test_a_plain_method_in_a_subclass_is_called_in_every_round():
    def learn(self, feedback):
        Cycler.learn(self, feedback)
        self.last = (self.last + 1) % 3

    assert played(variant("skipper", learn=learn)) == [0, 2, 1, 0, 2, 1, 0]


@pytest.mark.parametrize(
    ("choose", "words"),
    [
        (lambda self, seen: (self.last + 1) % 3, "must be read and written in a step"),
        (lambda self, seen: self.last if self.round < 500 else 0, "cannot read self.round"),
    ],
)
def test_work_outside_a_step_is_refused_before_any_result(choose, words):
    with pytest.raises(acesim.ContractError, match=words):
        played(variant("careless", choose=acesim.compiled(choose)))


def test_an_index_out_of_bounds_is_an_error_at_its_line():
    def learn(self, feedback):
        move_on(feedback.action, feedback.active, self.action_counts[:0], self.last)

    with pytest.raises(IndexError) as raised:
        played(variant("reckless", learn=acesim.compiled(learn)))
    assert raised.traceback[-1].name == "move_on"


SIGNAL = Need("signal", "a signal", "before", dtype=int)
GOSSIP = Need("gossip", "gossip", "after", (2,))


class Guess(acesim.Market):
    """A player is paid for naming its own signal, which is drawn as the round begins."""

    name = "guess"
    provides = frozenset({SIGNAL, GOSSIP})

    class Parameters(acesim.Market.Parameters):
        apart: bool = False

    def prepare(self):
        self.context_shares = [1 / 3] * 3 if self.parameters.apart else [1]
        return [acesim.Actions.grid(guess=[0, 1, 2])] * len(self.traders)

    def setup(self):
        self.state("drawn", len(self.traders), dtype=int)

    def payoff_bounds(self):
        return 0, 1

    def begin_round(self):
        self.drawn = self.random.integers("signal", 3)

    def signal(self):
        return self.drawn

    context = signal

    def gossip(self):
        return np.stack([self.drawn, self.round + 0 * self.drawn], axis=1)

    def clear(self, actions):
        return acesim.Outcome(1.0 * (actions == self.drawn))


class Parrot(acesim.SimpleRule):
    name, needs = "parrot", frozenset({SIGNAL, GOSSIP})

    def choose(self, observation):
        return observation.signal

    def learn(self, feedback):
        assert feedback.gossip == [feedback.observation.signal, self.round]


def test_a_rule_gets_needs_of_a_users_own_and_sees_the_round_that_has_begun():
    scenario = toy("guess", ["parrot", "random", "parrot"], rounds=30, runs=3)
    assert (history(batch_of(scenario, range(3)), 30)[:, 1, ::2] == 1).all()
    acesim.check_market(Guess, scenario)


@pytest.mark.parametrize("rule", ["fictitious-play", "q-learning", "roth-erev"])
def test_any_rule_learns_apart_in_each_traders_own_context(rule):
    """With no contexts, no rule can be right more than a third of the time."""
    keys = {"rounds": 900, "runs": 4, "average_last": 100, "regret": True}
    scenario = toy({"type": "guess", "apart": True}, [rule, "random", rule], **keys)
    results = acesim.run(scenario)
    traders = results.traders.query("rule != 'random'")
    assert traders["profit"].min() > 0.8
    assert traders["regret"].tolist() == pytest.approx(1 - traders["profit"])
    learned = results.learned.query("trader != 'player-2'")
    assert (learned["greedy"] == learned["band"]).all()
    acesim.check_rule(scenario.cases[0].rules[rule].type, scenario)
