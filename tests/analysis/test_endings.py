"""How each case ended."""

from dataclasses import replace

import known_markets
import numpy as np
import pandas as pd
import pytest
from known_markets import USUAL
from support import auction, beans, cournot, electricity, game
from toys import batch_of

import acesim
from acesim.recording.pieces import Piece, play_piece

SEEDS = {"sweep": {"seed": list(range(10))}}
PUBLISHED = {"type": "modified-roth-erev", "recency": 0.1, "experimentation": 0.2}
AT_RANDOM = {"type": "q-learning", "exploration": 1}
DILEMMA = ([[3, 0], [5, 1]], [[3, 5], [0, 1]])


def endings(scenario, **keys):
    return set(acesim.run(scenario, **keys).endings["ending"])


@pytest.mark.parametrize(
    ("market", "rule", "ending"),
    [
        *(
            (market, "fictitious-play", "equilibrium")
            for market in ("Dilemma", "Pennies", "Bertrand", "Cournot", "Slack", "Tight")
        ),
        ("Bertrand", PUBLISHED, "stuck"),
        ("Tight", {"type": "q-learning", "exploration_decay": 0.05}, "stuck"),
        ("Dilemma", PUBLISHED, "noisy"),
        *((market, AT_RANDOM, "noisy") for market in ("Dilemma", "Bertrand", "Cournot")),
    ],
)
def test_known_answers_get_their_label_under_ten_seeds(market, rule, ending):
    assert endings(USUAL[market].scenario(rule, **SEEDS)) == {ending}


@pytest.mark.parametrize("record_every", [1, 2, 50])
def test_four_firms_that_best_respond_go_round_at_any_record_every(record_every):
    """From 0 each makes 45, and from 45 nothing."""
    top = {"record_every": record_every, **SEEDS}
    scenario = cournot([{"cost": 10, "count": 4}], "best-response", 1000, 30, top)
    assert endings(scenario) == {"cycling"}


def test_the_short_calibrated_runs_of_npt_still_drift():
    npt = acesim.load("npt")
    wanted = {"parameter_set": "calibrated-short", "rule": "modified"}
    cells = [case for case in npt.cases if wanted.items() <= case.labels.items()]
    cases = [replace(case, seed=seed) for case in cells for seed in range(10)]
    assert len(cases) == 90
    assert endings(npt.with_cases(cases, 100)) == {"drifting"}


@pytest.mark.parametrize(
    "scenario",
    [
        lambda: acesim.load("shapley", {"runs": 10}),
        lambda: USUAL["As bid"].scenario("fictitious-play", runs=10),
        lambda: USUAL["As bid"].scenario("best-response", 2000),
        lambda: USUAL["Pennies"].scenario("best-response", 500, 1),
    ],
)
def test_cycles_that_grow_or_leave_no_regret_are_seen(scenario):
    assert endings(scenario()) == {"cycling"}


def test_the_gain_is_that_of_the_best_deviation():
    """A price of 3 earns 70, and the best one 160."""
    habit = [0] * 20 + [1e9] + [0] * 70
    rule = {"type": "roth-erev", "recency": 0, "experimentation": 0, "initial_propensity": habit}
    row = acesim.run(beans(rule=rule, rounds=200, runs=2)).endings.iloc[0]
    assert row[["ending", "learner", "gain"]].tolist() == ["stuck", "seller-1", pytest.approx(90)]
    assert "Raise rounds" in row["advice"]


def test_luck_is_no_gain():
    """Against a coin, each of 30 actions is as good as any, though one is always ahead by luck."""
    signs = [[(row >> column % 5 & 1) * 2 - 1 for column in range(10)] for row in range(30)]
    table = [[own * (-1) ** (column // 5) for column, own in enumerate(row)] for row in signs]
    scenario = game(
        table, table, rule="own", rounds=1000, runs=30, top={"rules": {"own": AT_RANDOM}}
    )
    players = [{"rule": "own"}, {"rule": "random"}]
    assert endings(scenario.updated({"players": players, "sweep": SEEDS["sweep"]})) == {
        "equilibrium"
    }


def test_those_who_do_not_learn_do_not_count():
    assert endings(auction([(5, 10)], [(8, 99)], "random", 50)) == {"no-learners"}
    results = acesim.run(USUAL["Tight"].scenario("fictitious-play", 500, 3))
    assert set(results.gains["trader"]) == {"seller-1", "seller-2"}


class Grim(acesim.Rule):
    """Cooperates only after both did; or, if it does not punish, always."""

    name = "grim-by-state"
    needs = frozenset({acesim.Need.DISCRETE_STATE})

    class Parameters(acesim.Rule.Parameters):
        discount: float
        punishes: bool = True

    def setup(self):
        self.discount_factor = self.parameters.discount

    def choose(self, observation):
        return (observation.discrete_state > 0) * (self.round > 1) * self.parameters.punishes * 1

    greedy = choose

    def learn(self, feedback):
        pass


@pytest.mark.parametrize(
    ("keys", "ending", "gain"),
    [
        ({"discount": 0.9}, "equilibrium", 0),
        ({"discount": 0.2}, "stuck", (1 - 0.2) * 2 - 0.2 * 2),
        ({"discount": 0.9, "punishes": False}, "stuck", 2),
    ],
)
def test_a_rule_that_looks_ahead_is_judged_by_its_discounted_payoff(keys, ending, gain):
    """Defecting gains 2 now and loses 2 in each later round, so it pays below a discount of ½."""
    top = {"rules": {"own": {"type": Grim.name, **keys}}}
    scenario = game(*DILEMMA, rule="own", rounds=2000, runs=2, top=top, observation="last-actions")
    row = acesim.run(scenario).endings.iloc[0]
    assert (row["ending"], row["gain"]) == (ending, pytest.approx(gain, abs=0.15))


def test_a_trader_can_deviate_only_in_its_turn_and_for_as_long_as_it_holds_its_action():
    """Defecting gains 2 in each round, and in any tested round just one of the two may."""
    top = {"rules": {"own": {"type": Grim.name, "discount": 0.9, "punishes": False}}}
    keys = {"observation": "last-actions", "timing": "alternating"}
    results = acesim.run(game(*DILEMMA, rule="own", rounds=2000, top=top, **keys))
    assert results.gains["gain_with_foresight"].sum() == pytest.approx(2)
    assert "cycle_length" not in results.runs


def test_a_decision_process_is_judged_by_its_exact_values():
    """The first step of the shortest path pays no more than any other."""
    keys = {"rules.walker.exploration_decay": 1e-3, "rounds": 15_000, "runs": 3}
    assert endings(acesim.load("cliff", keys)) == {"equilibrium"}
    assert endings(acesim.load("cliff", keys | {"rules.walker.exploration_decay": 0})) == {"noisy"}


def test_each_band_has_a_best_action_of_its_own():
    """A monopolist should ask 10 by night and 30 by day. With one band, 30 throughout is best."""
    keys = {
        "buyers": [
            {"value": {"values": [10, 30]}, "capacity": {"values": [4, 5]}, "rule": "truthful"}
        ],
        "sellers": [{"cost": 0, "capacity": 5, "rule": "own"}],
        "market": {"type": "double-auction", "pricing": "pay-as-bid", "span": 30, "offers": 4},
    }
    keys["rules"] = {"own": {"type": "roth-erev", "recency": 0, "experimentation": 0}}
    keys["rules"]["own"]["initial_propensity"] = [0, 0, 0, 1]
    scenario = acesim.Scenario(passes=50, runs=2, **keys)
    table = acesim.run(scenario.updated({"sweep": {"market.demand_bands": [1, 2]}})).endings
    assert table["ending"].tolist() == ["equilibrium", "stuck"]
    assert table["gain"][1] == 40 / 2


def test_it_does_not_depend_on_recording_other_cases_or_how_the_job_is_cut():
    plain = acesim.run(electricity(rounds=300, runs=40)).endings
    sweep = {"market.k": [0.1, 0.5], "record_every": [7, 300]}
    acesim.run(electricity(rounds=300, runs=5, sweep=sweep), out="out", report=False)
    swept = acesim.run(electricity(rounds=300, runs=40, sweep=sweep), out="out", workers=2).endings
    for case in (2, 3):
        own = swept.loc[[case], plain.columns[1:]].reset_index(drop=True)
        pd.testing.assert_frame_equal(own, plain.iloc[:, 1:], check_exact=True)


@pytest.mark.parametrize(
    "scenario",
    [
        lambda: electricity(rounds=200, market__noise=0.1, market__revision_probability=0.5),
        lambda: acesim.load("power-week", {"passes": 2}),
        lambda: acesim.load("evolving-cooperation", {"rounds": 900}),
        lambda: acesim.load("calvano", {"rounds": 300, "stop_when_stable": 300}),
        lambda: acesim.load("machine", {"rounds": 200, "record_every": 1}),
    ],
)
def test_testing_deviations_changes_no_play(scenario):
    case = scenario().cases[0]
    tables, batch = play_piece(Piece(case, range(3))), batch_of(scenario(), range(3))
    plain = [batch.step() and batch.actions[:, 0].tolist() for _ in range(case.rounds)]
    assert len(tables["gains"]["run"])
    assert tables["trader_series"]["action"].tolist() == [a for row in plain for a in row]


def test_runs_that_stop_early_are_judged_on_their_own_last_rounds():
    scenario = known_markets.dilemma().scenario("q-learning", 10**6, 8, stop_when_stable=100)
    results = acesim.run(scenario)
    assert results.runs["last_round"].max() < 10**4
    assert results.runs["row plays D"].mean() > 0.99  # no run stops while it still explores
    assert results.endings["ending"].tolist() == ["equilibrium"]


def test_the_ending_stands_beside_the_figures():
    results = acesim.run(USUAL["Dilemma"].scenario(PUBLISHED, 500, 5), out="out")
    page = (results.folder / "report.html").read_text(encoding="utf-8")
    assert "How it ended: noisy" in page
    # In half the rounds it cooperates, and so loses 2 or 1.
    assert results.endings["gain"].item() == pytest.approx(0.75, abs=0.2)
    assert f"could gain {results.endings['gain'].item():.2g} per round" in page
    assert set(pd.read_csv("out/summary.csv")["ending"]) == {"noisy"}
    assert "1 noisy" in repr(results)


class Untidy(acesim.Market):
    """Action 1 pays 1, and 1 more for each round cleared, which it counts in no declared state."""

    name = "untidy"

    def prepare(self):
        return [acesim.Actions.labelled(["rest", "work"])]

    def payoff_bounds(self):
        return 0, 1000

    def setup(self):
        self.cleared = np.zeros(self.runs)

    def clear(self, actions):
        self.cleared += 1
        return acesim.Outcome(actions * self.cleared)


class Unwilling(Untidy):
    name = "unwilling"

    def foregone_payoffs(self, actions):
        raise NotImplementedError


@pytest.mark.parametrize(
    ("market", "ending"), [("untidy", "equilibrium"), ("unwilling", "unknown")]
)
def test_a_users_market_plays_as_it_would_untested(market, ending):
    rule = {"type": "roth-erev", "experimentation": 0, "initial_propensity": [0, 1]}
    keys = {"market": {"type": market}, "rules": {"own": rule}, "players": [{"rule": "own"}]}
    results = acesim.run(acesim.Scenario(rounds=100, runs=50, **keys))
    assert set(results.traders["profit"]) == {95.5}
    assert results.endings["ending"].item() == ending


def test_firms_that_learned_to_punish_are_not_stuck_but_those_with_no_memory_are():
    keys = {"runs": 16, "stop_when_stable": 10_000, "rules.algorithm.exploration_decay": 4e-5}
    keys["sweep"] = {"market.observation": ["last-actions", "none"]}
    results = acesim.run(acesim.load("calvano", keys))
    assert results.endings["ending"].tolist() == ["equilibrium", "stuck"]
