"""z-Tree's raw output and oTree's wide export give the fit of the same choices in a plain table."""

import csv
import math
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from support import cournot, refusal, write

import acesim
from acesim.cli.main import main

# What four subjects chose in three rounds, with 1 to cooperate. Partners change in each round.
MOVES = [[1, 0, 1, 1], [0, 0, 1, 0], [1, 0, 0, 1]]
GROUPS = [[1, 1, 2, 2], [1, 2, 1, 2], [1, 2, 2, 1]]
PAYS = {(1, 1): 3, (1, 0): 0, (0, 1): 5, (0, 0): 1}
OPTIONS = {"actions": {1: "C", 0: "D"}, "fix": {"sensitivity": 1}}


def rival(period, subject):
    groups = GROUPS[period]
    return next(MOVES[period][s] for s in range(4) if s != subject and groups[s] == groups[subject])


def play(period, subject):
    move = MOVES[period][subject]
    return GROUPS[period][subject], PAYS[move, rival(period, subject)], move


def expected(rounds=(3, 3, 3, 3)):
    """Logit fictitious play. Defecting pays 2 more against C and 1 more against D."""
    total = 0
    for subject, count in enumerate(rounds):
        for period in range(count):
            gain = sum(1 + rival(past, subject) for past in range(period)) / max(period, 1)
            total += (0 if MOVES[period][subject] else gain) - math.log(1 + math.exp(gain))
    return pytest.approx(total)


def fitted(choices, **options):
    game = acesim.load("prisoners-dilemma", {"regret": False})
    return acesim.fit(choices, game, "fictitious-play", **OPTIONS | options)


def score(choices, **options):
    return fitted(choices, **options).scores.set_index("rule")["log_likelihood"]["fictitious-play"]


def treatment(number, variable="Choice", periods=3, session="230105_1400"):
    rows = []
    for period in range(periods):
        rows += [["globals", "Period", "NumPeriods", "Group"], ["globals", period + 1, periods, 9]]
        late = ["TimeOK"] * (period > 0)  # a variable that the first period does not have
        rows.append(["subjects", "Period", "Subject", *late, "Group", "Profit", variable])
        rows += [
            ["subjects", period + 1, s + 1, *"-" * len(late), *play(period, s)] for s in range(4)
        ]
        rows += [["contracts", "Period", "Subject"], ["contracts", period + 1, 1]]
    rows += [["session", "Subject", "Name"], ["session", 1, '"a \\" b"'], ["<<  end"]]
    return [[session, number, *row] for row in rows]


def ztree(*treatments, end="\r\n"):
    lines = ("\t".join(map(str, row)) + end for rows in treatments for row in rows)
    return write("230105_1400.xls", "".join(lines))


def test_ztree_is_read_as_it_is_saved_or_as_a_workbook():
    assert score(ztree(treatment(1))) == expected()
    assert score(ztree(treatment(1), end="\t\t\n")) == expected()
    book = openpyxl.Workbook()
    for row in treatment(1):
        book.active.append(row)
    book.save("a.xlsx")
    assert score("a.xlsx") == expected()


def test_sessions_of_ztree_may_be_joined_end_to_end():
    path = ztree(treatment(1), treatment(1, session="230106_0900"))
    assert score(path) / 2 == expected()
    assert score(path, only={"session": "230106_0900"}) == expected()


def test_a_treatment_must_be_named_only_where_several_have_the_choice():
    path = ztree(treatment(1, "Quiz", 1), treatment(2, periods=2), treatment(3))
    message = refusal(score, path)
    assert "several treatments: 2 (2 periods), 3 (3 periods)" in message
    assert "--treatment N" in message
    assert score(path, treatment=2) == expected([2] * 4)
    assert "choose from: 1 (1 period), 2" in refusal(score, path, treatment=4)
    assert "Its columns are: Quiz" in refusal(score, path, treatment=1)
    assert "in treatment 1 alone" in fitted(path, columns={"action": "quiz"}).notes[0]


def test_a_fault_in_ztree_has_the_row_of_the_file():
    rows = treatment(1)
    rows[13][-1] = 7
    assert 'row 14, column "choice": "7" is not one' in refusal(score, ztree(rows))
    assert "row 14: does not fit the header" in refusal(score, ztree(rows[:13], [rows[13][:-2]]))


def participants(session="s1", app="dilemma", field="choice", rounds=(3, 3, 3, 3)):
    """oTree makes a fourth round beforehand, which nobody reaches."""
    rows = []
    for s, count in enumerate(rounds):
        row = {"participant.id_in_session": s + 1, "participant.code": f"{session}p{s}"}
        row |= {"participant.label": "", "participant.payoff": 77.0, "session.code": session}
        row |= {"consent.1.player.payoff": 0.0, "consent.1.player.agrees": 1}
        for period in range(4):
            group, payoff, move = play(min(period, 2), s)
            payoff, move = (float(payoff), move) if period < count else (0.0, "")
            own = {"player.id_in_group": 1, "player.role": "", "player.payoff": payoff}
            own |= {f"player.{field}": move, "group.id_in_subsession": group}
            own |= {"subsession.round_number": period + 1}
            row |= {f"{app}.{period + 1}.{key}": value for key, value in own.items()}
        rows.append(row)
    return rows


def otree(*sessions):
    rows = [row for own in sessions for row in own]
    with Path("all_apps_wide.csv").open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)
    return Path("all_apps_wide.csv")


def test_otrees_wide_export_is_read_as_it_is_saved_or_as_a_data_frame():
    path = otree(participants(), participants("demo", rounds=[0] * 4), participants("s2"))
    assert score(path) / 2 == expected()
    assert score(pd.read_csv(path)) / 2 == expected()
    assert score(path, only={"session.code": "s2"}) == expected()
    assert "24 participants' round(s) that were not played" in fitted(path).notes[0]


@pytest.mark.parametrize("header", ["Move", "player.move", "dilemma.1.player.move"])
def test_a_field_is_named_in_any_of_its_forms(header):
    path = otree(participants(field="move"))
    assert score(path, columns={"action": header}) == expected()
    assert "Its fields are: player.move, player.agrees" in refusal(score, path)


def test_an_app_must_be_named_only_where_several_have_the_choice():
    path = otree(participants(), participants("s2", "short", rounds=[2] * 4))
    assert "several apps: dilemma, short. Choose one with --app" in refusal(score, path)
    assert score(path, app="Short") == expected([2] * 4)
    assert score(path, columns={"action": "short.1.player.choice"}) == expected([2] * 4)
    assert 'did you mean "dilemma"' in refusal(score, path, app="dilema")
    assert "no treatments" in refusal(score, path, treatment=1)


def test_a_last_choice_whose_partner_had_left_is_not_counted():
    assert score(otree(participants(rounds=[2, 3, 3, 3]))) == expected([2, 3, 3, 2])


@pytest.mark.parametrize(
    ("field", "cell", "words"),
    [
        ("choice", "", "is empty"),
        ("payoff", "x", '"x" is not a number'),
        ("payoff", 4, "is 4, but"),
    ],
)
def test_a_fault_in_otree_has_the_row_and_header_of_the_file(field, cell, words):
    rows = participants()
    rows[2][header := f"dilemma.2.player.{field}"] = cell
    assert f'row 4, column "{header}": {words}' in refusal(score, otree(rows))


def test_estimates_are_those_of_the_plain_table():
    rows = [(p + 1, s + 1, *play(p, s)) for p in range(3) for s in range(4)]
    plain = pd.DataFrame(rows, columns=["period", "subject", "group", "payoff", "choice"])
    first, *others = (
        fitted(own, fix={}, starts=1, folds=2)
        for own in (plain, ztree(treatment(1)), otree(participants()))
    )
    for other in others:
        pd.testing.assert_frame_equal(other.scores, first.scores)
        pd.testing.assert_frame_equal(other.estimates, first.estimates)


def test_decimal_and_encoding_settle_a_table_of_choices():
    demand = {"type": "inverse-linear", "intercept": 1201, "slope": 1}
    game = cournot([{"cost": 0}], quantities=[1.2, 1200], demand=demand)
    path = write("a.csv", "кто;round;action;payoff\nЯ;1;1.200;1.200\n", "cp1251")
    keys = {"columns": {"subject": "кто"}}
    assert "--encoding" in refusal(acesim.fit, path, game, "random", **keys)
    assert "no known encoding" in refusal(acesim.fit, path, game, "random", encoding="x")
    keys["encoding"] = "cp1251"
    assert "--decimal" in refusal(acesim.fit, path, game, "random", **keys)
    assert acesim.fit(path, game, "random", decimal=",", **keys).play()["observed"].item() == 1200


def test_the_command_takes_the_options(monkeypatch, capsys):
    path = ztree(treatment(1), treatment(2, periods=2))
    line = f"acesim fit {path} --scenario prisoners-dilemma --rule random --action 1=C --action 0=D"
    line += " --treatment 2 --only group=1,2 --decimal . --encoding latin-1"
    monkeypatch.setattr("sys.argv", line.split())
    with pytest.raises(SystemExit) as ended:
        main()
    assert ended.value.code == 0
    assert "8 choices of 4 subject(s)" in capsys.readouterr().out
