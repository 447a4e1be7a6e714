import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from support import game, write
from toys import batch_of

TABLES = st.integers(2, 6).flatmap(
    lambda actions: st.lists(
        st.lists(st.integers(-9, 9), min_size=3, max_size=3), min_size=actions, max_size=actions
    )
)


def against(rule, table, rival, rounds):
    """The rule's chances, action and foregone payoffs in each round. `rival` sees the chances."""
    scenario = game(table, table, rounds=rounds)
    batch = batch_of(scenario.updated({"players": [{"rule": rule}, {"rule": "random"}]}), [0])
    for round in range(rounds):
        chances = batch.groups[0].rule.probabilities(None)[0, :, 0].copy()
        actions = batch.choose()
        actions[1] = column = rival(round, chances)
        batch.learn(batch.clear(actions))
        yield chances, actions[0, 0], np.array(table, float)[:, column]


@settings(max_examples=25)
@given(TABLES, st.lists(st.integers(0, 2), min_size=1, max_size=30))
def test_regret_matching_follows_its_equation(table, columns):
    regrets = np.zeros(len(table))
    for chances, action, paid in against(
        "regret-matching", table, lambda t, _: columns[t], len(columns)
    ):
        weights = regrets.clip(min=0) if regrets.max() > 0 else np.ones(len(table))
        assert chances == pytest.approx(weights / weights.sum())
        regrets += paid - paid[action]


@settings(max_examples=25)
@given(TABLES, st.lists(st.integers(0, 2), min_size=1, max_size=30))
def test_hedge_follows_its_equation(table, columns):
    sums, gap = np.zeros(len(table)), 0.0
    for chances, _, paid in against("hedge", table, lambda t, _: columns[t], len(columns)):
        rate = math.log(len(table)) / gap if gap > 1e-9 else None
        weights = np.exp(rate * (sums - sums.max())) if rate else 1.0 * (sums == sums.max())
        weights /= weights.sum()
        assert chances == pytest.approx(weights, abs=1e-7)
        mixed = (
            np.log(weights @ np.exp(rate * paid)) / rate
            if rate
            else (sums + paid).max() - sums.max()
        )
        gap, sums = gap + mixed - weights @ paid, sums + paid


@settings(max_examples=8)
@given(TABLES)
@pytest.mark.parametrize("rule", ["regret-matching", "hedge"])
def test_the_guarantee_holds_against_a_rival_that_reads_its_chances(rule, table):
    rounds, count, span = 400, len(table), np.ptp(table)
    played = list(against(rule, table, lambda _, chances: (chances @ table).argmin(), rounds))
    regret = sum(paid - chances @ paid for chances, _, paid in played).max() / rounds
    log = math.log(count)
    bound = (log / rounds) ** 0.5 + (2 + 4 * log / 3) / rounds
    assert regret <= span * (bound if rule == "hedge" else (count / rounds) ** 0.5) + 1e-9


OWN_HEDGE = """
import acesim

class Mine(acesim.SimpleRule):
    name = "hedge"

    def choose(self, observation):
        return 0

    def learn(self, feedback):
        pass

scenario = acesim.load("prisoners-dilemma", {"players.rule": "hedge", "rounds": 50, "runs": 2})
print(acesim.run(scenario).runs["payoff"].tolist())
"""


def test_a_users_rule_takes_the_place_of_a_built_in_and_says_so():
    done = subprocess.run(
        [sys.executable, write("own.py", OWN_HEDGE)], text=True, capture_output=True
    )
    assert done.stdout == "[3.0, 3.0]\n"
    assert 'the rule type "hedge" of __main__ takes the place of the built-in one' in done.stderr
