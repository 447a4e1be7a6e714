import pytest
from support import auction, electricity, refusal, write

import acesim
from acesim import DoubleAuction, ModifiedRothErev

FAULTY = """
rounds = 100
average_last = 500
sede = 4
[market]
type = "double-auction"
pricing = "discriminatory"
span = nan
[rules.learner]
type = "roth-erev"
recncy = 0.1
[[buyers]]
name = "city"
value = 37
capacity = -10
rule = "lerner"
[[buyers]]
name = "city"
value = true
capacity = 1
rule = "learner"
[sweep]
"buyers.town.value" = [1, 2]
"rules.teacher.recency" = [0.1]
"""


def test_all_faults_are_reported_at_once_each_with_its_place():
    message = refusal(acesim.load, write("faulty.toml", FAULTY))
    assert message.startswith("faulty.toml has 12 faults")
    for fault in [
        "average_last: is 500, but must be at most rounds, which is 100",
        'sede: unknown key; did you mean "seed"?',
        "market.k: is required for discriminatory pricing",
        "market.span: must be a finite number, not nan",
        'rules.learner.recncy: unknown key; did you mean "recency"?',
        "buyers.city.capacity: must be at least 0, not -10",
        'buyers.city.rule: unknown rule "lerner"; did you mean "learner"?',
        "buyers.city.value: does not take true or false",
        'buyers.city.name: "city" also names an earlier trader',
        "sellers: there are none",
        "buyers.town.value: matches no entry's name; choose from: city",
        "rules.teacher.recency: matches no [rules.*] table",
    ]:
        assert fault in message


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("market.type", "double auction", 'did you mean "double-auction"'),
        ("market.pricing", "dutch", 'must be "discriminatory", "uniform" or "pay-as-bid"'),
        ("market.price_cap", -1, "must be at least price_floor"),
        ("market.offers", 10**9, "limit of 10,000"),
        ("market", 3, "market: must be a table"),
        ("rules.learner.type", "roth-erv", 'did you mean "roth-erev"'),
        ("rules.learner.recency", 1.5, "must be at most 1, not 1.5"),
        ("sellers.count", 10**9, "limit of 100,000"),
        ("sellers.count", 50_000, "there are 150,003 traders; the limit is 100,000"),
        ("sellers.offers", [], "must not be an empty list"),
        ("sellers.value", 3, "sellers.oil.value: unknown key"),
        ("sellers.cost", float("inf"), "must be a finite number"),
        ("sellers.file", "x.csv", "matches no entry that reads a file"),
        ("sellers", {"cost": 1}, "write [[sellers]]"),
        ("players.rule", "random", "has only buyers, sellers and storage"),
        ("buyers.city.name", "a\x1b[31m", "control characters"),
        ("rounds", 2.5, "must be a whole number"),
        ("runs", 0, "must be at least 1"),
        ("seed", -1, "must be at least 0"),
        ("record", ["trader"], 'must be "traders"'),
        ("markets.k", 1, 'did you mean "market"'),
    ],
)
def test_a_bad_value_is_named(key, value, words):
    assert words in refusal(acesim.load, "electricity", {key: value})


def test_files_that_are_no_scenario():
    assert "line 1" in refusal(acesim.load, write("broken.toml", "rounds = ten\n"))
    assert "nested past the limit" in refusal(acesim.load, write("deep.toml", "a = " + "[" * 5000))
    assert "rounds: is required" in refusal(acesim.load, write("empty.toml", ""))
    assert 'did you mean "electricity"' in refusal(acesim.load, "electrcity")


def test_two_modules_may_not_share_a_rules_name():
    for module in ("one", "other"):
        type("Twin", (acesim.Random,), {"name": "twin", "__module__": module})
    assert 'one and other each define a rule type "twin"' in refusal(
        electricity, buyers__rule="twin"
    )


def test_choices_and_names_of_rules_may_be_in_any_letter_case():
    keys = {"market__type": "Double-Auction", "market__pricing": "UNIFORM"}
    keys |= {"buyers__rule": "Truthful", "sellers__gas__rule": "Learner"}
    lower = {key: value.lower() for key, value in keys.items()}
    assert electricity(**keys).cases == electricity(**lower).cases


def test_defaults():
    for rounds, last, every in [(5, 1, 1), (1000, 100, 1), (10_000, 1000, 1), (10**6, 10**5, 100)]:
        (case,) = auction([(1, 1)], [(1, 2)], rounds=rounds).cases
        assert (case.seed, case.average_last, case.record_every) == (0, last, every)


def test_copies_and_unnamed_traders_get_distinct_names():
    scenario = auction([(1, 1), (1, 1)], [(1, 2)])
    sellers = [
        scenario.document["sellers"][0] | keys for keys in ({"count": 2}, {"name": "seller-2"})
    ]
    units = scenario.updated({"sellers": sellers}).cases[0].units
    assert [unit.name for unit in units] == ["buyer-1", "seller-1", "seller-3", "seller-2"]


def test_a_scenario_built_from_the_typed_classes_equals_its_file():
    values = {"city": 37, "factory": 17, "smelter": 12}
    costs = {"oil": 35, "gas": 16, "coal": 11}
    common = {"capacity": 10, "rule": "learner"}
    built = acesim.Scenario(
        rounds=1000,
        market=DoubleAuction.Parameters(pricing="discriminatory", k=0.5, span=40, price_floor=0),
        rules={
            "learner": ModifiedRothErev.Parameters(
                recency=0.1, experimentation=0.2, initial_propensity=4500
            )
        },
        buyers=[DoubleAuction.Buyer(name=n, value=v, **common) for n, v in values.items()],
        sellers=[DoubleAuction.Seller(name=n, cost=c, count=2, **common) for n, c in costs.items()],
    )
    assert (
        built.cases[0].document()
        == acesim.load("electricity", {"currency": "", "quantity_unit": ""}).cases[0].document()
    )


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("rounds = 2,000", "no grouping"),
        ("description = “Beans”", "straight quotes"),
        ("description = beans", "Put text in quotes"),
        (r'file = "C:\Users\me\plants.csv"', "with / in place"),
    ],
)
def test_a_usual_slip_in_toml_gets_its_line_and_advice(line, advice):
    message = refusal(acesim.load, write("mine.toml", f"runs = 1\n{line}\n"))
    assert line in message
    assert advice in message


def test_hints_lead_to_the_right_file_and_place():
    write("grocers.toml", "")
    assert 'did you mean "grocers.toml"' in refusal(acesim.load, "grocer.toml")
    assert "rules.NAME.recency" in refusal(acesim.load, "electricity", {"recency": 0.2})
    assert "move it to the top" in refusal(acesim.load, "electricity", {"sellers.runs": 5})
