"""Outside learners."""

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test
from support import electricity, refusal

import acesim
from acesim.base.registry import is_built_in
from acesim.scenario.catalog import MARKETS

SCENARIOS = {
    "electricity": {"market.observation": "last-price"},
    "power-week": {},
    "storage": {},
    "pricebots": {},
    "cournot": {"market.observation": "last-actions"},
    "prisoners-dilemma": {"market.noise": 0.1},
    "axelrod": {},
    "machine": {},
    "cliff": {},
}


def test_every_market_is_tried():
    tried = {acesim.load(name).cases[0].market_type for name in SCENARIOS}
    assert tried >= {kind for kind in MARKETS.members() if is_built_in(kind.__module__)}


@pytest.mark.filterwarnings("ignore:.*not having a spec")
@pytest.mark.parametrize("name", SCENARIOS)
def test_the_libraries_own_checks_pass(name):
    scenario = acesim.load(name, {"rounds": 30, "average_last": 1, **SCENARIOS[name]})
    last = acesim.parallel_env(scenario).possible_agents[-2:]
    parallel_api_test(acesim.parallel_env(scenario, last), num_cycles=40)
    parallel_seed_test(lambda: acesim.parallel_env(scenario, last))
    check_env(acesim.gymnasium_env(scenario, last[-1]))


def test_one_seed_gives_the_whole_run_of_a_fixed_trader_in_the_same_seat():
    keys = {"rules.own": {"type": "fixed", "position": 2}, "sellers.coal.rule": "own"}
    env = acesim.parallel_env(electricity(), "coal")

    def episode(**options):
        env.reset(**options)
        return [env.step(dict.fromkeys(env.agents, 2))[1]["coal-1"] for _ in range(30)]

    played = acesim.run(electricity(seed=7, record=["traders"]).updated(keys)).trader_series
    expected = played.query("trader == 'coal-1'").groupby("run")["profit"].agg(list)
    assert [episode(seed=7), episode(), episode(seed=7)] == expected[[0, 1, 0]].tolist()
    assert episode(seed=8) != expected[0]
    assert env.agents == []


def test_an_episode_of_the_cliff_ends_in_the_goal():
    env = acesim.gymnasium_env("cliff", "walker")
    seen, _ = env.reset(seed=0)
    assert env.observation_names[seen.argmax()] == "in row 4 column 1"
    steps = [env.step(action) for action in [0, *[3] * 11, 1]]
    assert [step[1:4] for step in steps] == [(-1, False, False)] * 12 + [(0, True, False)]
    assert np.argmax(steps[-1][0]) == 47


def test_refusals():
    assert 'did you mean "coal-1"' in refusal(acesim.parallel_env, electricity(), "coal1")
    assert "name one trader of coal-1, coal-2" in refusal(
        acesim.gymnasium_env, "electricity", "coal"
    )
    env = acesim.gymnasium_env("cliff", "walker")
    with pytest.raises(acesim.ContractError, match="call reset"):
        env.step(0)
    env.reset()
    with pytest.raises(acesim.ContractError, match="are 0 to 3, not 4"):
        env.step(4)


def test_the_actions_follow_an_event():
    scenario = electricity(events=[{"round": 2, "sellers.coal.cost": 21}], market__offers=41)
    env = acesim.gymnasium_env(scenario, "coal-1")
    env.reset(seed=0)
    infos = [env.step(env.actions.nearest(price=25))[4] for _ in range(3)]
    assert [(info["offer"], info["action"]) for info in infos] == [(25, 14), (25, 4), (25, 4)]


def test_environments_with_no_seed_differ():
    def rewards():
        scenario = acesim.load("prisoners-dilemma", {"players.rule": "random"})
        env = acesim.gymnasium_env(scenario, scenario.cases[0].units[0].name)
        env.reset()
        return [env.step(env.actions.position("C"))[1] for _ in range(100)]

    assert rewards() != rewards()
