"""The four evolutionary rules."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from support import auction, beans, cournot, electricity, refusal

import acesim
from acesim.rules.evolution import trees

RULES = ["genetic", "evolution-strategy", "evolutionary-programming", "genetic-programming"]
TWO_PEAKS = {"type": "table", "points": [[1, 100], [3, 80], [4, 40], [9, 35], [10, 0]]}


def rule_of(scenario, runs=1):
    batch = acesim.Batch(scenario.cases[0], range(runs))
    return batch, batch.groups[0].rule


def test_cooperation_evolves_against_tit_for_tat_and_defection_against_a_cooperator():
    runs = acesim.run(acesim.load("evolving-cooperation", {"runs": 20})).runs
    for rival, least, most in (("tit-for-tat", 0.8, 1), ("cooperator", 0, 0.2)):
        own = runs[runs["players.rival.rule"] == rival]
        inside = own["learner plays C"].between(least, most).groupby(own["case"]).mean()
        assert len(inside) == 2
        assert (inside >= 0.8).all()


@pytest.mark.parametrize("rule", [*RULES, {"type": "genetic", "encoding": "real"}], ids=str)
def test_it_ends_on_the_higher_of_two_peaks(rule):
    results = acesim.run(beans([{"cost": 0}], rule, rounds=1000, runs=40, demand=TWO_PEAKS))
    assert (results.runs["seller_profit"] > 240).mean() > 0.8  # the lower peak's profit
    assert ((1 + results.learned["greedy"] / 10 - 9).abs() < 0.25).mean() > 0.8


def test_a_sequence_of_moves_reaches_the_goal_of_the_cliff_in_most_runs():
    keys = {"players.rule": "plans", "runs": 10}
    reached = 0
    for plan in acesim.run(acesim.load("cliff-learners", keys)).learned["description"]:
        row, column = 3, 0
        for move in plan.split("; "):
            row = min(max(row + (move == "down") - (move == "up"), 0), 3)
            column = min(max(column + (move == "right") - (move == "left"), 0), 9)
            if row == 3 and column:
                break
        reached += (row, column) == (3, 9)
    assert reached > 5


def test_the_fittest_survive_and_the_others_become_their_children():
    keys = {"type": "genetic", "encoding": "real", "population": 6, "mutation": 0}
    batch, rule = rule_of(beans(rule=keys))
    prices = np.array([2.0, 6.0, 9.5, 5.0, 7.5, 1.0])  # which pay 0, 160, 37.5, 150, 137.5 and −90
    rule.genes[0, 0, :, 0] = genes = ((prices - 1) * 10 + 0.5) / 91
    assert [batch.step().payoffs.item() for _ in prices] == pytest.approx(
        [0, 160, 37.5, 150, 137.5, -90]
    )
    assert rule.genes[0, 0, [1, 3, 4], 0].tolist() == genes[[1, 3, 4]].tolist()
    assert set(rule.genes.ravel()) == set(genes[[1, 3, 4]])
    assert rule.describe(0, 0) == "price = 6"


def test_bits_are_a_gray_code():
    _, rule = rule_of(beans(rule="genetic", prices=list(range(8))))
    codes = [[int(bit) for bit in f"{n ^ (n >> 1):03b}"] for n in range(8)]
    assert [rule.spell(np.array(code, float), 0)[-1] for code in codes] == list("01234567")


def test_five_bits_and_a_machine_play_and_read_as_tit_for_tat():
    for kind, genes, words in (
        ("genetic", [1, 1, 0, 1, 0], "11010"),
        (
            "evolutionary-programming",
            [0.1, 0.1, 0.6, 0.9, 0.9, 0.9, 0.9, 0.1, 0.6, 0.9, 0.9, 0.9],
            "0: play C, on C → 0, on D → 1; 1: play D, on C → 0, on D → 1",
        ),
    ):
        keys = {"players.learner.rule": kind, "players.rival.rule": "random"}
        batch, rule = rule_of(acesim.load("evolving-cooperation", keys))
        rule.genes[:] = genes
        moves = np.array([(batch.step(), batch.actions[:, 0])[1] for _ in range(40)])
        # Each trial of 20 rounds starts from the first move.
        assert moves[:, 0].tolist() == [0, *moves[:19, 1], 0, *moves[20:39, 1]]
        assert rule.spell(np.array(genes, float), 0) == words


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_a_formula_as_written_gives_the_value_that_is_played(seed):
    rule = {"type": "genetic-programming", "population": 4, "trial": 1, "mutation": 0.5}
    batch, rule = rule_of(beans(rule=rule, observation="last-price", top={"seed": seed}))
    for _ in range(12):
        batch.step()

    def plain(tree, node=0):
        kind = int(tree[node, 0])
        if kind >= trees.CONSTANT:
            return [tree[node, 1], 0.3, 0.0][kind - trees.CONSTANT]
        a, b = plain(tree, 2 * node + 1), plain(tree, 2 * node + 2)
        return [a + b, a - b, a * b, a / b if b else 1, min(a, b), max(a, b)][kind]

    forest = rule.genes.reshape(4, 1, -1, 2)
    features, found = np.tile([[0.3], [0.0]], (4, 1, 1)), np.empty((4, 1, 1))
    trees.evaluate(forest[:, None, None], np.zeros((4, 1), int), features, np.empty(15), found)
    assert found.ravel() == pytest.approx([plain(tree[0]) for tree in forest])


def test_a_formula_reads_with_its_constants_worked_out():
    kinds = [trees.MULTIPLY, trees.ADD, trees.FIRST_FEATURE, *[trees.CONSTANT] * 4]
    tree = np.column_stack([kinds, [0, 0, 0, 0.25, 0.5, 0, 0]])
    assert trees.written(tree, ["price"]) == "(0.75 × price)"


def test_an_evolution_strategy_shrinks_its_steps_at_a_peak():
    batch, rule = rule_of(beans(rule={"type": "evolution-strategy", "narrowing": False}), 20)
    for _ in range(600):
        batch.step()
    assert np.median(rule.genes[..., 1]) < 0.1 / 4


def test_in_an_auction_a_dear_seller_that_does_its_best_outranks_a_cheap_one_that_does_not():
    scenario = auction([(1, 0), (1, 15)], [(2, 20)], pricing="pay-as-bid", span=10, offers=3)
    social = {"type": "genetic", "learning": "social", "encoding": "real", "mutation": 0}
    for fitness, copied in ((None, 0.5), ("payoff", 0.5), (None, 0.4)):
        keys = {"rules.g": social | ({"fitness": fitness} if fitness else {}), "sellers.rule": "g"}
        batch = acesim.Batch(scenario.updated(keys).cases[0], [0])
        rule = batch.groups[1].rule
        # Both add 5. That is the most that the dear one could earn, and half the cheap one's.
        rule.genes[:, 0, 0, 0] = 0.6, copied
        batch.step()
        if fitness is None:
            assert rule.genes.ravel().tolist() == [copied, copied]
        else:
            assert rule.scores[~np.isnan(rule.scores)].tolist() == [5]


def test_buyers_and_sellers_are_two_populations():
    keys = {"type": "genetic", "learning": "social", "encoding": "real", "mutation": 0}
    batch, rule = rule_of(electricity(rules__learner=keys), 5)
    before = rule.genes.copy()
    for _ in range(30):
        batch.step()
    assert not np.array_equal(before, rule.genes)
    for side in (slice(3), slice(3, None)):
        assert set(rule.genes[side].ravel()) <= set(before[side].ravel())


@pytest.mark.parametrize("kind", RULES)
def test_social_learning_keeps_the_contract(kind):
    rule = {"type": kind, "learning": "social", "trial": 2}
    scenario = cournot([{"cost": 9, "count": 4}], rule, revision_probability=0.6)
    acesim.check_rule(scenario.cases[0].rules["own"].type, scenario)


def test_refusals():
    social = {"type": "genetic", "learning": "social"}
    assert "no one to learn from" in refusal(beans, rule=social)
    assert "population has no effect" in refusal(beans, rule=social | {"population": 9})
    assert "has no effect unless" in refusal(beans, rule={"type": "genetic", "mutation_size": 0.1})
