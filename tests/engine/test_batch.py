import copy

import numpy as np
import pytest
from support import electricity, refusal
from toys import Replay, batch_of, race, toy

import acesim
from acesim.engine.loop import Recorder, play


def replay(*actions, **keys):
    return {"type": "replay", "actions": actions, **keys}


def history(batch, rounds, override=None):
    played = []
    for _ in range(rounds):
        batch.step(override)
        played.append(batch.actions.copy())
    return np.array(played)


def test_learn_gets_the_action_that_was_played_not_the_one_proposed():
    batch = batch_of(toy("bandit", ["s"], tables={"s": replay(0)}))

    def force(batch, actions):
        actions[0] = [2, 1, 2][batch.rounds_played]

    history(batch, 3, force)
    heard = batch.groups[0].rule.heard
    assert [(each.action.item(), each.payoff.item()) for each in heard] == [(2, 2), (1, 1), (2, 2)]


def test_replaying_a_runs_actions_teaches_a_rule_the_same():
    first = batch_of(electricity())
    played = history(first, 50)
    second = batch_of(electricity())
    second.groups[0].rule.choose = lambda observation: np.zeros((9, 1), int)
    history(second, 50, lambda batch, actions: np.copyto(actions, played[batch.rounds_played]))
    assert (first.groups[0].rule.propensities() == second.groups[0].rule.propensities()).all()


def test_a_trader_that_sits_out_repeats_its_action_and_does_not_learn():
    market = {"type": "bandit", "turns": [1, 3]}
    batch = batch_of(toy(market, ["script"] * 2, tables={"script": replay(0, 1, 2)}))
    played = history(batch, 7)[:, :, 0].T
    assert played.tolist() == [[0, 1, 2, 0, 1, 2, 0], [0, 0, 0, 1, 1, 1, 2]]
    assert batch.groups[0].rule.turn.ravel().tolist() == [7, 3]


def test_episodes_end_or_are_cut_short_and_then_start_again():
    wants = ["DISCRETE_STATE", "FEATURES", "ACTION_MASK", "RIVAL_ACTION"]
    batch = batch_of(toy("corridor", ["s"], tables={"s": replay(1, 1, 0, 0, 1, 1, wants=wants)}))
    history(batch, 6)
    rule = batch.groups[0].rule
    steps = [
        (
            each.observation.discrete_state.item(),
            each.next_observation.discrete_state.item(),
            each.terminated.item(),
            each.truncated.item(),
        )
        for each in rule.heard
    ]
    ordinary, arrived, late = (False, False), (True, False), (False, True)
    assert steps == [
        (0, 1, *ordinary), (1, 2, *arrived),
        (0, 0, *ordinary), (0, 0, *ordinary), (0, 1, *late),
        (0, 1, *ordinary),
    ]  # fmt: skip
    second = rule.heard[1].observation
    assert second.features.ravel().tolist() == [1, 1]
    assert second.action_mask.ravel().tolist() == [False, True]
    assert [each.observation.rival_action.item() for each in rule.heard[:3]] == [-1, 1, -1]
    assert (rule.state_count, rule.feature_count) == (3, 2)


def test_one_runs_episode_ends_without_touching_anothers():
    batch = batch_of(toy("corridor", ["random"]), range(2))
    moves = [[1, 0], [1, 1]]
    history(batch, 2, lambda batch, actions: np.copyto(actions, moves[batch.rounds_played]))
    assert batch.market.cell.tolist() == [[0, 1]]


def test_only_what_a_rule_needs_is_computed_and_only_that_rule_gets_it():
    plain = batch_of(toy("bandit", ["random"]))
    history(plain, 3)
    assert plain.market.foregone_calls == 0
    tables = {"a": replay(0), "b": replay(0, wants=["FOREGONE_PAYOFFS", "MEAN_PAYOFFS"])}
    batch = batch_of(toy("bandit", ["a", "b", "a"], tables=tables))
    batch.step()
    a, b = (group.rule for group in batch.groups)
    assert a.heard[0].foregone_payoffs is None
    assert b.heard[0].foregone_payoffs.tolist() == [[[0], [1], [2]]]
    assert b.mean_payoffs.tolist() == [[0, 1, 2]]


def test_a_pairing_that_cannot_work_is_refused_at_load():
    message = refusal(toy, "bandit", ["truthful"])
    assert '"truthful" needs the truthful action, which "bandit" does not provide' in message


def test_finished_runs_are_dropped_and_the_others_play_as_they_would_alone():
    scenario = race("script")

    class Ends(Recorder):
        def close(self, batch, ending):
            for column in np.flatnonzero(ending):
                walked = batch.market.distance[column]
                ends.append((batch.runs[column], batch.rounds_played, walked))

    ends, batch = [], batch_of(scenario, range(20))
    play(batch, [Ends(batch)])
    together, ends = sorted(ends), []
    for run in range(20):
        play(alone := batch_of(scenario, [run]), [Ends(alone)])
    lengths = [length for _, length, _ in together]
    assert together == ends
    assert len(set(lengths)) > 2
    assert sum(own.action.size for own in batch.groups[1].rule.heard) == sum(lengths)


def test_a_batch_can_be_copied_and_restored():
    batch = batch_of(electricity(), range(3))
    history(batch, 10)
    saved, twin = batch.snapshot(), copy.deepcopy(batch)
    sequel = history(batch, 10)
    assert (history(twin, 10) == sequel).all()
    for _ in range(2):
        batch.keep_runs(np.array([True, False, True]))
        batch.change_terms(
            batch.market.parameters.model_copy(update={"k": 0.0}), batch.market.units
        )
        batch.step()
        batch.restore(saved)
        assert (history(batch, 10) == sequel).all()


def test_a_trader_may_own_several_units_and_terms_may_change_by_round():
    plants = [("north", 1), ("south", 10), ("north", 2)]
    players = [{"owner": owner, "size": size, "rule": "on"} for owner, size in plants]
    tables = {"on": {"type": "fixed", "action": "on"}}
    results = acesim.run(toy("portfolios", players, rounds=2, tables=tables))
    rows = results.trader_series[["round", "trader", "profit"]].to_numpy().tolist()
    assert rows == [[1, "north", 3], [1, "south", 10], [2, "north", 6], [2, "south", 20]]
    players[2]["rule"] = "random"
    assert "must share one side and one rule" in refusal(toy, "portfolios", players, tables=tables)


def test_changing_one_traders_rule_leaves_its_rivals_draws_alone():
    one, other = (
        history(batch_of(toy("bandit", [first, "random", "roth-erev"]), range(5)), 40)
        for first in ("roth-erev", "random")
    )
    assert (one[:, 1:] == other[:, 1:]).all()
    assert (one[:, 0] != other[:, 0]).any()


@pytest.mark.parametrize("action", [3, -1])
def test_an_action_that_the_trader_lacks_is_an_error_not_a_crash(action):
    batch = batch_of(toy("bandit", ["s"], tables={"s": replay(action)}))
    with pytest.raises(acesim.ContractError, match=f'"player-1".*action {action}.*0 to 2'):
        batch.step()


@pytest.mark.parametrize("answer", [np.zeros((1, 2)), np.zeros(2, int), None])
def test_choose_must_give_whole_numbers_of_the_right_shape(answer):
    batch = batch_of(toy("bandit", ["replay"]), range(2))
    batch.groups[0].rule.choose = lambda observation: answer
    with pytest.raises(acesim.ContractError, match=r"Replay.choose must return whole numbers"):
        batch.step()


def test_state_is_refused_under_a_name_in_use_or_past_the_limit():
    rule = batch_of(toy("bandit", ["replay"])).groups[0].rule
    assert isinstance(rule, Replay)
    with pytest.raises(acesim.ContractError, match="rename this state"):
        rule.state("actions")
    assert "the limit is" in refusal(rule.state, "table", (10**6, 10**6))
