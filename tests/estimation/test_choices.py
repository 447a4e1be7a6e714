"""Tables of choices, as laboratories and acesim itself write them."""

import math

import pandas as pd
import pytest
from recovery import TRUTHS
from support import DATA, auction, cournot, electricity, needs, refusal, write

import acesim

HUMANS = DATA / "rock-paper-scissors" / "WXZ2014.csv"
# Fictitious play at λ = 1. In the dilemma, defecting pays 2 more against C and 1 more against D.
LOGIT = {"rules": "fictitious-play", "fix": {"sensitivity": 1}}


def game(**keys):
    return acesim.load("prisoners-dilemma", {"regret": False, **keys})


def table(*rows, header="subject,round,action,rival_action", name="choices.csv"):
    return write(name, "\n".join([header, *rows]))


def score(choices, scenario, **options):
    found = acesim.fit(choices, scenario, **LOGIT, **options)
    return found.scores.set_index("rule")["log_likelihood"]["fictitious-play"]


def logit(chosen, *others):
    return chosen - math.log(sum(map(math.exp, (chosen, *others))))


# One pair plays (C, D) and then (D, D).
PAIR = 2 * logit(0, 0) + logit(1, 0) + logit(2, 0)


@pytest.mark.parametrize(
    ("header", "name", "options"),
    [
        ("Session\tPeriod\tSubject\tGroup\tChoice", "lab.xls", {}),
        (
            "session.code,subsession.round_number,participant.code,group.id_in_subsession,player.act",
            "otree.csv",
            {"columns": {"action": "player.act"}},
        ),
    ],
)
def test_rivals_come_from_groups_and_sessions_part_subjects_of_one_number(header, name, options):
    pair = ["1,1,1,1.0", "1,2,1,0.0", "2,1,1,0.0", "2,2,1,0.0"]
    rows = [f"{session},{row}" for session in "xy" for row in pair]
    rows = [row.replace(",", "\t") for row in rows] if "\t" in header else rows
    choices = table(*rows, header=header, name=name)
    assert score(choices, game(), actions={1: "C", 0: "D"}, **options) == pytest.approx(2 * PAIR)


def test_roles_and_their_own_codes_are_mapped():
    payoffs = [[[0, 1], [3, 0]], [[2, 5], [1, 1]]]
    market = {"type": "matrix-game", "actions": [["in", "out"], ["fight", "share"]]}
    players = [{"name": name, "rule": "random"} for name in ("entrant", "incumbent")]
    scenario = acesim.Scenario(rounds=2, market=market | {"payoffs": payoffs}, players=players)
    rows = ["a,1,1,1,2", "b,1,2,2,1", "a,2,1,1,1", "b,2,2,1,1"]
    choices = table(*rows, header="subject,round,role,action,rival")
    codes = {"entrant.1": "in", "entrant.2": "out", "incumbent.1": "fight", "incumbent.2": "share"}
    expected = 2 * logit(0, 0) + logit(3, 1) + logit(1, 0)
    roles = {1: "entrant", 2: "incumbent"}
    assert score(choices, scenario, actions=codes, roles=roles) == pytest.approx(expected)
    assert '"1" is none of the traders' in refusal(score, choices, scenario, actions=codes)
    message = refusal(score, choices, scenario, actions={1: "in", 2: "out"}, roles=roles)
    assert '"1", taken for "in", is not one of the actions of "incumbent"' in message


@pytest.mark.parametrize(
    "rows",
    [
        ["ann,1,ROW,C,D", "Bo,1,column,D,C", "Ann,2,row,D,D", "Bo,2,Column,D,D"],
        ["a,1,row,C,D", "A,1,column,D,C", "a,2,row,D,D", "A,2,column,D,D"],
    ],
)
def test_letter_case_parts_only_subjects_who_play_the_same_round(rows):
    choices = table(*rows, header="subject,round,role,action,rival")
    assert score(choices, game()) == pytest.approx(PAIR)


def test_a_slip_that_parts_a_history_in_two_is_noted():
    found = acesim.fit(table("ann.,1,C,D", "ann,2,D,D"), game(), "random")
    assert 'the subject "ann." until round 1 and "ann" from then on' in found.notes[0]


def test_a_subject_that_changes_its_role_is_named_by_row():
    choices = table("a,1,row,C,D", "a,2,column,D,D", header="subject,round,role,action,rival")
    assert 'row 3, column "role": was "row" in row 2' in refusal(score, choices, game())


def monopoly(**top):
    """Its quantities 1, 2 and 3 earn 3, 4 and 3 at a cost of 0, and 1, 0 and −3 at a cost of 2."""
    demand = {"type": "inverse-linear", "intercept": 4, "slope": 1}
    return cournot([{"cost": 0}], rounds=9, top=top, quantities=[1, 2, 3], demand=demand)


def test_a_recorded_table_holds_positions_unless_a_column_of_values_is_named():
    played = pd.DataFrame({"case": 0, "run": 0, "round": [1, 2], "trader": "seller-1"})
    played = played.assign(action=1, quantity=2)
    expected = pytest.approx(logit(0, 0, 0) + logit(4, 3, 3))
    assert score(played, monopoly()) == expected
    assert score(played, monopoly(), columns={"action": "quantity"}) == expected
    assert "values or positions" in refusal(score, played.drop(columns="case"), monopoly())


def test_the_numbers_of_rounds_say_which_events_have_come():
    scenario = monopoly(events=[{"round": 5, "sellers.cost": 2}])
    late = table("a,7,1", "a,8,1", header="subject,round,action")
    assert score(late, scenario) == pytest.approx(logit(0, 0, 0) + logit(1, 0, -3))
    assert "from 1" in refusal(score, table("a,0,1", header="subject,round,action"), scenario)


def test_offers_may_be_rounded_and_have_two_axes():
    scenario = auction([(1, 10)], [(1, 30)], offers=4, span=1, withheld=[0, 0.5])
    choices = table("a,1,10.67,0.5,29.33", header="subject,round,price,held,rival")
    options = {"traders": "sellers", "columns": {"action": ["price", "held"]}}
    play = acesim.fit(choices, scenario, "random", **options).play()
    assert play["observed"].item() == pytest.approx(10 + 2 / 3)
    off = table("a,1,10.6,0.5,29.33", header="subject,round,price,held,rival")
    assert "the nearest is 10.66666667" in refusal(acesim.fit, off, scenario, "random", **options)


def test_payoffs_that_the_scenario_does_not_pay_are_refused():
    cents = table("a,1,C,C,300", "a,2,D,D,100", header="subject,round,action,rival,payoff")
    message = refusal(score, cents, game())
    assert 'row 2, column "payoff": is 300, but the scenario pays 3 for these actions' in message
    assert score(cents, game(), columns={"payoff": []}) == pytest.approx(logit(0, 0) + logit(2, 0))
    alone = {"columns": {"rivals": []}}
    assert "nothing beyond 5" in refusal(acesim.fit, cents, game(), "roth-erev", **alone)


def test_ties_that_fell_otherwise_are_no_disagreement_but_another_cost_is():
    keys = {"record": ["traders"], "market__offers": 3, "sellers__rule": "random"}
    played = acesim.run(electricity(seed=5, **keys))
    assert acesim.fit(played, electricity(seed=6, **keys), "random").choices == 4 * 30 * 9
    dearer = electricity(sellers__coal__cost=13, **keys)
    assert "payoffs disagree" in refusal(acesim.fit, played, dearer, "random")


def test_a_case_must_be_named_only_where_it_matters():
    choices = table("a,1,C,D", "a,2,D,D", "b,1,D,C", "b,2,D,D")
    assert score(choices, game(sweep={"players.rule": ["ewa", "random"]})) == pytest.approx(PAIR)
    noisy = game(sweep={"market.noise": [0.1, 0]})
    assert "1 (market.noise = 0)" in refusal(score, choices, noisy)
    assert score(choices, noisy, case=1) == pytest.approx(PAIR)


def test_a_fault_in_a_data_frame_is_named_by_position_and_given_once():
    choices = pd.DataFrame({"id": 1, "round": [1, 2, 3], "action": ["C", "X", "X"], "rival": "C"})
    message = refusal(score, choices, game())
    assert message.startswith('The DataFrame: row 1, column "action": "X" is not one')
    assert message.endswith("The same in 1 more row(s): 2")


def test_other_headers_entries_and_orders_give_the_same_fit():
    def likelihood(choices, **options):
        found = acesim.fit(choices, game(), "ewa", fix=TRUTHS["ewa"], **options)
        return found.scores.set_index("rule")["log_likelihood"]["ewa"]

    plain = likelihood(table("a,1,C,D", "a,2,D,C", "b,1,D,D", "b,2,D,C"))
    other = table("x;2;1;0;1", "y;1;1;0;0", "x;1;1;1;0", "y;2;1;0;1", header="Lab;T;Seat;Own;Other")
    columns = {"subject": ["lab", "seat"], "round": "t", "action": "own", "rivals": "other"}
    assert likelihood(other, columns=columns, actions={1: "C", 0: "D"}) == plain


@pytest.mark.parametrize(
    ("rows", "rule", "message"),
    [
        (["a,1,C,C", "a,3,C,C"], "ewa", 'row 3: subject "a" jumps from round 1 to 3'),
        (
            ["a,1,C,C", "b,1,C,C", "a,1,D,C"],
            "ewa",
            'row 4: repeats round 1 of subject "a", from row 2',
        ),
        (
            ["a,1,C,C", "a,2,C,X"],
            "ewa",
            'row 3, column "rival_action": "X" is not one of the actions',
        ),
        (["a,1,1,C"], "ewa", '"1" is not one of the actions'),
        (["a,1,C,C", "a,2,,C"], "ewa", 'row 3, column "action": is empty'),
        (["a,1,C,C"], "genetic", "gives no probabilities"),
    ],
)
def test_refusals(rows, rule, message):
    assert message in refusal(acesim.fit, table(*rows), game(), rule)


def test_a_rule_that_needs_the_rivals_actions_is_refused_without_them():
    choices = table("a,1,C,3", header="subject,round,action,payoff")
    assert "needs the rivals' actions" in refusal(acesim.fit, choices, game(), "ewa")
    assert "neither" in refusal(
        acesim.fit, table("a,1,C", header="subject,round,action"), game(), "ewa"
    )


@needs(HUMANS)
def test_the_choices_of_wang_xu_and_zhou_are_read_as_they_are():
    found = acesim.fit(HUMANS, "rock-paper-scissors", "random")
    assert (found.subjects, found.choices) == (72, 21_600)
    assert found.scores["held_out"].item() == pytest.approx(-23_730.03, abs=0.005)
