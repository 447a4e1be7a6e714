import numpy as np
import pytest
from support import beans
from toys import batch_of

RUNS = 300


@pytest.fixture(scope="module")
def played():
    """Two sellers that hear everything, with the actions, payoffs and foregone ones by round."""
    rule = {"type": "replay", "actions": [0, 1, 2, 3], "wants": ["FOREGONE_PAYOFFS"]}
    scenario = beans([{"cost": 2, "count": 2}], rule, prices=[3, 4, 5, 6], revision_probability=0.2)
    batch, rounds = batch_of(scenario, range(RUNS)), []
    for _ in range(40):
        outcome = batch.step()
        rounds.append((batch.actions, outcome.payoffs, outcome.foregone_payoffs))
    return batch.groups[0].rule.heard, *map(np.array, zip(*rounds, strict=True))


def test_traders_revise_independently_at_the_given_rate_and_otherwise_hold_their_action(played):
    heard, actions, _, _ = played
    revised = np.array([feedback.active for feedback in heard])
    assert np.array_equal(np.diff(actions, axis=0) != 0, revised[:-1])
    assert revised.mean() == pytest.approx(0.2, abs=4 * 0.4 / revised.size**0.5)
    assert revised.all(axis=1).mean() == pytest.approx(0.04, abs=4 * 0.2 / (40 * RUNS) ** 0.5)


def test_they_learn_from_their_means_since_they_last_revised(played):
    heard, _, payoffs, foregone = played
    for run in range(10):
        since = 0
        for now, feedback in enumerate(heard, start=1):
            if feedback.active[1, run]:
                assert feedback.rounds[1, run] == now - since
                assert feedback.payoff[1, run] == pytest.approx(payoffs[since:now, 1, run].mean())
                means = foregone[since:now, 1, :, run].mean(axis=0)
                assert feedback.foregone_payoffs[1, :, run] == pytest.approx(means)
                assert np.array_equal(feedback.latest_foregone_payoffs, foregone[now - 1])
                since = now


def test_fictitious_play_counts_every_round_and_best_response_only_the_last():
    sellers = [{"cost": 2, "rule": rule} for rule in ("fictitious-play", "best-response", "random")]
    batch = batch_of(beans(sellers, prices=[3, 4, 5, 6], revision_probability=0.3), range(RUNS))
    foregone = np.array([batch.step().foregone_payoffs for _ in range(20)])
    batch.choose()
    for trader, expected in enumerate([foregone.sum(axis=0), foregone[-1]]):
        rule = batch.groups[trader].rule
        due = rule.active[0]
        assert due.sum() > 50
        assert rule.values[0][:, due] == pytest.approx(expected[trader][:, due])


def test_in_turn_each_holds_its_action_and_learns_from_all_that_it_earned_with_it():
    rule = {"type": "replay", "actions": [0, 1, 2, 3]}
    scenario = beans([{"cost": 2, "count": 2}], rule, prices=[3, 4, 5, 6], timing="alternating")
    batch = batch_of(scenario)
    rounds = [(batch.step().payoffs[:, 0], batch.actions[:, 0]) for _ in range(6)]
    payoffs, actions = map(np.array, zip(*rounds, strict=True))
    assert actions.T.tolist() == [[0, 0, 1, 1, 2, 2], [0, 1, 1, 2, 2, 3]]
    first = [own for own in batch.groups[0].rule.heard if own.active[0, 0]]
    assert [own.payoff[0, 0] for own in first] == payoffs[:, 0].reshape(3, 2).mean(axis=1).tolist()
