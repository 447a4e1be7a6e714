"""What the app's settings mean, and that they last, with no browser."""

import io
from dataclasses import replace

import pytest
from support import auction, beans, benchmarks_of, electricity, refusal, write

import acesim
from acesim.app.controls import as_text, controls_of, from_text, rules_that_fit
from acesim.app.desk import Desk
from acesim.app.replay import scenario_file
from acesim.app.rows import rows_of, with_another, with_count, with_key
from acesim.app.setup import Setup
from acesim.app.stage import Stage
from acesim.app.uploads import scenario_among
from acesim.scenario.catalog import MARKETS, RULES

RECENCY = ("rules", "learner", "recency")


def series(spec, rounds):
    stage = Stage(spec)
    stage.play(rounds)
    return stage.series_file()


def row(setup, title, side="sellers"):
    return next(own for own in rows_of(setup, side) if own.title == title)


def setting(title, key, value, side="sellers"):
    if key == "count":
        return lambda setup: with_count(setup, row(setup, title, side), value)
    return lambda setup: with_key(setup, row(setup, title, side), key, value)


def struck(scenario, *changes):
    """Each is (the last round played, the change)."""
    desk = replace(Desk.of(Setup.of(scenario)), strikes=True)
    for round, change in changes:
        desk = desk.edited(change, round)
        assert not desk.problem
    return desk


def uploads(**files):
    return [
        {"name": name.replace("_", "."), "size": len(text), "file_obj": io.BytesIO(text.encode())}
        for name, text in files.items()
    ]


def test_every_declared_key_has_a_control_whose_text_reads_back_as_its_value():
    for component in (*RULES.members(), *MARKETS.members()):
        controls = list(controls_of(component.Parameters, {}, ()))
        assert {control.path[0] for control in controls} == set(component.Parameters.model_fields)
    for value in (0.1, 4500, 1e-9, "C", "12", [[1, 2.5]], {"price": 7, "quantity": 30}, None):
        assert from_text(as_text(value)) == value


def test_the_keys_of_demand_follow_its_type():
    setup = Setup.of(beans()).with_value(("market", "demand"), {"type": "shoppers"})
    assert "market.demand.valuation: is required" in refusal(setup.scenario)
    controls = controls_of(acesim.PostedPrice.Parameters, setup.keys["market"], ("market",))
    sliders = {control.path[-1]: control.slider for control in controls}
    assert (sliders["bargain_hunters"], sliders["valuation"]) == ((0, 1, 0.01), None)
    assert sliders["revision_probability"] == (0.01, 1, 0.01)
    assert "slope" not in sliders


@pytest.mark.parametrize("name", ["electricity", "chicken", "calvano", "cliff"])
def test_just_those_rules_are_offered_that_can_run(name):
    setup = Setup.of(acesim.load(name))
    table = setup.rules_in_use()[0]
    offered = rules_that_fit(setup.scenario().cases[0], table)
    for kind in RULES.names():
        problem = Desk.of(setup).edited(lambda s, k=kind: s.with_rule("rules", table, k), 0).problem
        assert "required" in problem or (kind in offered) == (not problem), kind


def test_a_rule_takes_keys_only_from_its_family_and_finds_its_own_again():
    setup = Setup.of(electricity()).with_value(RECENCY, 0.3)
    original = setup.with_rule("rules", "learner", "roth-erev")
    assert original.keys["rules"]["learner"]["recency"] == 0.3
    other = setup.with_rule("rules", "learner", "ewa")
    assert other.keys["rules"] == {"learner": {"type": "ewa"}}
    assert other.with_rule("rules", "learner", "modified-roth-erev").keys == setup.keys


def test_version_b_survives_being_turned_off():
    both = Setup.of(electricity()).with_side_by_side(True).with_rule("rivals", "learner", "ewa")
    assert len(both.with_side_by_side(False).scenario().cases) == 1
    assert both.with_side_by_side(False).with_side_by_side(True).document() == both.document()


def test_edits_survive_a_change_of_case_but_for_the_swept_keys():
    sweep = {"market.pricing": ["uniform", "pay-as-bid"], "rules.learner.recency": [0.1, 0.2]}
    setup = Setup.of(electricity(sweep=sweep)).with_side_by_side(True).with_value(("seed",), 7)
    setup = setup.with_value(("market", "pricing"), "discriminatory")
    setup = setup.with_value(("rules", "learner", "experimentation"), 0.5)
    setup = with_another(setting("gas", "cost", 20)(setup), "sellers").with_case(3)
    case, rival = setup.scenario().cases
    rule = case.rules["learner"].parameters
    assert (case.market_parameters.pricing, rule.recency) == ("pay-as-bid", 0.2)
    assert (case.seed, rule.experimentation) == (7, 0.5)
    assert [unit.keys.cost for unit in case.units[3:]] == [35, 35, 20, 20, 11, 11, 11]
    assert rival.rules["learner"].type.name == "roth-erev"


def test_a_case_with_other_rules_has_them_and_the_first_keeps_its_own():
    setup = Setup.of(acesim.load("power-week")).with_side_by_side(True)
    setup = setup.with_value(("rules", "modified-roth-erev", "recency"), 0.3)
    other = setup.split("modified-roth-erev").with_case(2)
    kinds = {choice.type.name for choice in other.scenario().cases[0].rules.values()}
    assert kinds == {"truthful", "ewa", "regret-matching"}
    assert setup.with_case(2).with_case(0).document() == setup.document()


def test_each_scenario_keeps_its_edits_while_another_is_open():
    desk = Desk.of(Setup.of(electricity())).edited(lambda own: own.with_value(RECENCY, 0.3), 0)
    desk = desk.edited(lambda _: Setup.of(acesim.load("chicken")), 0)
    assert desk.others["electricity"].keys["rules"]["learner"]["recency"] == 0.3


def test_a_downloaded_comparison_opens_side_by_side():
    both = Setup.of(electricity()).with_side_by_side(True).with_rule("rivals", "learner", "ewa")
    again = Setup.of(scenario_among(uploads(saved_toml=scenario_file(both.scenario(), 9))))
    assert again.side_by_side
    assert series(again.scenario(), 20) == series(both.scenario(), 20)


def test_splitting_a_group_changes_no_play_until_one_part_is_changed():
    whole = Setup.of(electricity()).with_side_by_side(True)
    split = whole.split("learner")
    assert series(split.scenario(), 20) == series(whole.scenario(), 20)
    case = split.with_rule("rivals", "buyers", "truthful").scenario().cases[1]
    assert [choice.type.name for choice in case.rules.values()] == ["truthful", "roth-erev"]


def test_an_entry_does_not_keep_the_name_of_a_rule_that_it_no_longer_plays():
    setup = Setup.of(acesim.load("axelrod")).with_rule("rules", "grudger", "defector")
    names = [unit.name for unit in setup.with_side_by_side(True).scenario().cases[1].units]
    assert (names[0], names[4], names[8]) == ("tit-for-tat", "defector (2)", "defector")
    assert names[9] == "random (B: modified-roth-erev)"


@pytest.mark.parametrize(
    ("change", "price", "traders"),
    [  # values 37, 17 and 12 meet pairs of costs 11, 16 and 35
        (setting("coal", "cost", 15), 15.5, 9),
        (setting("coal", "count", 3), 11.5, 10),
        (setting("coal", "count", 0), 16.5, 7),
        (setting("coal", "capacity", 5), 16, 9),
        (setting("smelter", "value", 30, "buyers"), 16, 9),
        (lambda setup: with_another(setup, "sellers"), 11.5, 10),
    ],
)
def test_editing_traders_moves_the_competitive_price_from_the_start_or_as_a_shock(
    change, price, traders
):
    spec = Desk.of(Setup.of(electricity())).edited(change, 10).spec
    assert (benchmarks_of(spec)["price"], len(spec.cases[0].units)) == (price, traders)
    desk = struck(electricity(), (10, change))
    assert acesim.equilibrium(desk.spec)["price"].tolist() == [14, price]
    assert desk.has_entrants == (traders == 10)
    assert series(desk.spec, 10) == series(Setup.of(electricity()).scenario(), 10)
    assert desk.restarted().spec.document == spec.document


def test_shocks_add_up_and_a_trader_can_leave_and_come_back():
    changes = [(5, setting("coal", "count", 1)), (5, setting("gas", "cost", 15))]
    changes += [(9, setting("coal-1", "cost", 13)), (12, setting("coal-1", "count", 2))]
    desk = struck(electricity(), *changes)
    assert acesim.equilibrium(desk.spec)["price"].tolist() == [14, 15, 15, 14]
    saved = acesim.load(write("saved.toml", scenario_file(desk.spec, 20)), {"runs": 1})
    assert acesim.run(saved).series.to_csv(index=False) == series(desk.spec, 20)


def test_a_firm_with_no_capacity_can_enter_as_a_shock():
    """At a price of 100 − Q and a cost of 20, n firms have a price of 20 + 80 / (n + 1)."""
    desk = struck(acesim.load("cournot"), (10, lambda setup: with_another(setup, "sellers")))
    assert acesim.equilibrium(desk.spec)["nash_price"].tolist() == pytest.approx([40, 36])


def test_a_shock_comes_once_among_events_that_come_in_every_pass():
    load = {"values": [10, 10, 10], "time": ["2024-01-01", "2024-01-02", "2024-01-03"]}
    events = [{"time": "2024-01-03", "sellers.cost": 12}]
    scenario = auction([(20, 10)], [(load, 50)], rounds=6, top={"events": events}, k=0)
    desk = struck(scenario, (3, setting("seller-1", "cost", 11)))
    assert acesim.run(desk.spec).series["price"].tolist() == [10, 10, 12, 11, 11, 12]


def test_what_cannot_be_a_shock_says_so_and_the_run_keeps_its_settings():
    desk = struck(electricity())
    wrong = desk.edited(lambda setup: setup.with_value(("market", "offers"), 5), 10)
    assert "cannot change during a run" in wrong.problem
    assert "restarts the run" in wrong.problem
    assert wrong.spec is desk.spec
    assert desk.edited(lambda setup: setup.with_value(RECENCY, 0.3), 10).first_round == 0


def test_a_trader_that_is_removed_takes_its_events_along():
    events = [{"round": 5, "sellers.oil.cost": 1}, {"round": 9, "sellers.gas.cost": 20}]
    spec = setting("oil", "count", 0)(Setup.of(electricity(events=events))).scenario()
    assert [own.round for own in spec.cases[0].events] == [9]


FLEET = """
rounds = 5
market = { type = "double-auction", pricing = "uniform" }
buyers = [{ value = 50, capacity = 15, rule = "truthful" }]
sellers = [{ file = "%s", rule = "truthful" }]
"""


def test_a_file_is_opened_with_its_tables_and_can_read_no_others():
    table = "name,cost,capacity\na,10,10\nb,20,10\n"
    scenario = scenario_among(uploads(mine_toml=FLEET % "../data/fleet.csv", fleet_csv=table))
    assert (scenario.name, benchmarks_of(Setup.of(scenario).scenario())["price"]) == ("mine", 20)
    private = write("private.csv", table).absolute().as_posix()
    assert "was not opened" in refusal(scenario_among, uploads(mine_toml=FLEET % private))
    typed = setting("coal", "cost", {"file": private, "columns": ["cost"]})
    assert "was not opened" in refusal(typed(Setup.of(electricity())).scenario)
    assert "one scenario file" in refusal(scenario_among, uploads(fleet_csv=table))
