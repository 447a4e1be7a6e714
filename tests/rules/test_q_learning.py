import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from support import beans, electricity, game, play_round, refusal
from toys import batch_of, toy

import acesim


def q_learning(**keys):
    return {"type": "q-learning", **keys}


def bandit(runs=1, payoffs=(0, 1, 2), **keys):
    scenario = toy({"type": "bandit", "payoffs": payoffs}, ["q"], tables={"q": q_learning(**keys)})
    return batch_of(scenario, range(runs))


@given(
    st.sampled_from([0.3, 1]),
    st.sampled_from([0, 0.5]),
    st.sampled_from([0, 1]),
    st.integers(0, 99),
)
@settings(max_examples=30)
def test_values_best_actions_and_changes_follow_the_plain_equation(rate, discount, decay, seed):
    """Small whole payoffs make many ties."""
    draws = np.random.default_rng(seed)
    tables = draws.integers(-1, 2, size=(2, 3, 2))
    rule = q_learning(
        learning_rate=rate, discount=discount, learning_rate_decay=decay, exploration=0
    )
    batch = batch_of(
        game(*tables, rule="q", top={"rules": {"q": rule}}, observation="last-actions")
    )
    learner, state = batch.groups[0].rule, batch.observer.discrete_state(batch.market)[0, 0]
    values, visits, changed = np.zeros((6, 3)), np.zeros((6, 3)), 0
    for round, (own, rival) in enumerate(draws.integers([3, 2], size=(80, 2)), start=1):
        best = values[state] == values[state].max()
        assert best[batch.fork().choose()[0, 0]]
        play_round(batch, [own, rival])
        after = own * 2 + rival
        visits[state, own] += 1
        alpha = rate / visits[state, own] ** decay
        target = tables[0, own, rival] + discount * values[after].max()
        values[state, own] = (1 - alpha) * values[state, own] + alpha * target
        changed = round if (best != (values[state] == values[state].max())).any() else changed
        assert learner.last_change[0, 0] == changed
        state = after
    assert np.array_equal(learner.action_values(0, 0), values)


def test_the_end_of_an_episode_is_worth_nothing_more_but_one_cut_short_keeps_its_value():
    rule = q_learning(learning_rate=1, discount=0.5, initial_value=8)
    batch = batch_of(toy("corridor", ["q"], tables={"q": rule}))
    for action in (1, 1, 0, 0, 1):  # to the end; then cut short on the way
        play_round(batch, [action])
    values = batch.groups[0].rule.action_values(0, 0)
    assert (values[1, 1], values[0, 1]) == (1, 0.5 * 1)


def test_it_explores_evenly_at_the_stated_rate_and_breaks_ties_at_random():
    batch = bandit(6000, exploration=0.6, exploration_decay=np.log(2), learning_rate=1)
    assert np.bincount(batch.fork().choose()[0]) / 6000 == pytest.approx([1 / 3] * 3, abs=0.025)
    play_round(batch, [2])
    assert np.bincount(batch.choose()[0]) / 6000 == pytest.approx([0.1, 0.1, 0.8], abs=0.021)


def test_its_chances_are_those_of_exploring_and_of_sharing_a_tie():
    batch = bandit(payoffs=(0, 2, 2), exploration=0.3, learning_rate=1)
    for action in (1, 2):
        play_round(batch, [action])
    assert batch.ask("probabilities")[0][0, :, 0] == pytest.approx([0.1, 0.45, 0.45])
    assert batch.ask("greedy")[0][0, 0] == 1


def test_boltzmann_choice_cools():
    keys = {"temperature": 4, "exploration_decay": np.log(2), "learning_rate": 1}
    batch = bandit(choice="boltzmann", **keys)
    play_round(batch, [2])
    expected = np.array([1, 1, np.e]) / (2 + np.e)
    assert batch.ask("probabilities")[0][0, :, 0] == pytest.approx(expected)


@pytest.mark.parametrize(("start", "values"), [("mean-payoff", [2, 5]), ("highest-payoff", [8, 8])])
def test_initial_values(start, values):
    rule = q_learning(initial_value=start, discount=0.5)
    batch = batch_of(game([[0, 2], [1, 4]], [[0, 0], [0, 0]], rule="q", top={"rules": {"q": rule}}))
    assert batch.groups[0].rule.action_values(0, 0).tolist() == [values]


@pytest.mark.parametrize("choice", ["epsilon-greedy", "boltzmann"])
def test_it_never_chooses_a_closed_action(choice):
    keys = {"rules.owner": q_learning(choice=choice, exploration_decay=0)}
    batch, broken = batch_of(acesim.load("machine", keys), range(50)), 0
    for _ in range(40):
        is_broken = batch.market.place[0] == 2
        batch.step()
        broken += is_broken.sum()
        assert (batch.actions[0, is_broken] == 1).all()
    assert broken > 20


def test_with_random_transitions_it_converges_if_its_rate_falls_and_not_otherwise():
    scenario = acesim.load("machine", {"runs": 10, "rounds": 30_000, "rules.owner.exploration": 1})
    keys = scenario.document["market"]
    exact = acesim.value_iteration(keys["transitions"], keys["rewards"], 0.8).action_values.ravel()

    def errors(**changes):
        learned = acesim.run(scenario.updated(changes)).learned["action_values"]
        return np.sqrt(np.nanmean((np.stack(learned) - exact) ** 2))

    late, early = errors(), errors(rounds=1000)
    constant = errors(
        **{"rules.owner.learning_rate_decay": 0, "rules.owner.learning_rate": 0.3, "rounds": 3000}
    )
    assert late < 0.01 * np.nanmax(exact)
    assert late < min(early, constant) / 3


def test_under_rare_revision_it_credits_the_state_in_which_it_chose():
    rule = q_learning(learning_rate=1, discount=0)
    market = {"prices": [3, 6], "observation": "last-actions", "revision_probability": 0.1}
    batch = batch_of(beans(rule=rule, **market), range(40))
    states, learner = batch.observer.discrete_state(batch.market)[0].copy(), batch.groups[0].rule
    for _ in range(6):
        play_round(batch, 1 - states[None])
    learned = [run for run in range(40) if learner.action_values(0, run).any()]
    assert learned
    assert all(learner.action_values(0, r)[states[r], 1 - states[r]] > 0 for r in learned)


def test_a_table_too_large_for_memory_is_refused_with_its_size():
    keys = {"sellers__rule": "q-learning", "market__observation": "last-actions"}
    assert "makes 2.0 × 10^13 states" in refusal(electricity, **keys)
    message = refusal(acesim.load, "calvano", {"market.memory": 3})
    assert "11,390,625 states and 15 actions would take 3.3 GB a run" in message
