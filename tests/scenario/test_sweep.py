from pathlib import Path

import pytest
from support import ROOT, refusal, write

import acesim

BASE = (ROOT / "scenarios" / "electricity.toml").read_text(encoding="utf-8")
SUPPLY = """
[sweep.supply.tight]
"sellers.capacity" = 5
"sellers.gas.capacity" = 1
[sweep.supply.ample]
sellers.capacity = 20
"""


def swept(text, overrides=None):
    return acesim.load(write("swept.toml", f"{BASE}\n{text}"), overrides)


def test_every_combination_is_a_case():
    cases = swept(f'[sweep]\n"rules.learner.recency" = [0.02, 0.3]\n{SUPPLY}').cases
    found = [
        (
            *case.labels.values(),
            case.rules["learner"].parameters.recency,
            [unit.keys.capacity for unit in case.units[2::2]],
        )
        for case in cases
    ]
    assert list(cases[0].labels) == ["rules.learner.recency", "supply"]
    assert found == [
        (0.02, "tight", 0.02, [10, 5, 1, 5]),
        (0.02, "ample", 0.02, [10, 20, 20, 20]),
        (0.3, "tight", 0.3, [10, 5, 1, 5]),
        (0.3, "ample", 0.3, [10, 20, 20, 20]),
    ]


def test_dotted_keys_work_without_quotes():
    quoted = swept('[sweep]\n"market.k" = [0, 1]\n"rules.learner.recency" = [0.2]')
    bare = swept("[sweep]\nmarket.k = [0, 1]\nrules.learner.recency = [0.2]")
    assert quoted.cases == bare.cases


def test_an_axis_of_bundles_may_be_named_like_a_section():
    cases = swept('[sweep.sellers.few]\n"sellers.offers" = [40, 50]').cases
    assert cases[0].labels == {"sellers": "few"}


def test_an_override_wins_over_the_sweep():
    (case,) = swept('[sweep]\n"market.k" = [0, 1]', {"market.k": 0.3}).cases
    assert (case.labels, case.market_parameters.k) == ({"market.k": 0.3}, 0.3)
    assert {case.rounds for case in acesim.load("npt", {"rounds": 7}).cases} == {7}
    assert "labels false" in refusal(acesim.load, "npt", {"sellers.capacity": 7})
    assert "overlaps the override" in refusal(swept, SUPPLY, {"sellers.oil.capacity": 7})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f'[sweep]\n"sellers.capacity" = [1]\n{SUPPLY}', 'the axis "sellers.capacity" sets'),
        (f'[sweep]\n"sellers.oil.capacity" = [1]\n{SUPPLY}', "keep one"),
        ('[sweep]\n"market.k" = 0.5', "must be a list of values"),
        ('[sweep]\n"market.k" = []', "must be a list of values"),
        ('[sweep]\n"market.k" = [1, 1]', "lists a value twice"),
        ('[sweep]\n"market.kk" = [1]', "market.kk: unknown key"),
        ('[sweep]\n"market.k" = [0, 2]', "must be at most 1, not 2 (where market.k = 2)"),
        ("[sweep]\nruns = [1, 2]", "cannot be swept"),
        ('[sweep.price.low]\n"market.k" = 0', 'have a column "price" already'),
        ("[sweep]\n" + "\n".join(f'"market.a{n}" = {list(range(10))}' for n in range(12)), "limit"),
    ],
)
def test_a_bad_sweep_is_refused(text, words):
    assert words in refusal(swept, text)


def test_a_sweep_reaches_into_tables():
    def costs(overrides):
        units = acesim.load("pricing-rules", overrides).cases[0].units
        return [unit.keys.cost for unit in units[1:3]]

    assert costs({}) == [9.5, 4]
    assert costs({"sellers.cost": 7}) == [7, 7]
    assert costs({"sellers.Millrace.cost": 7}) == [9.5, 7]
    write("mine.csv", "Plant,Marginal cost per MWh,Capacity MW\na,1,2000\nb,2,5")
    assert costs({"sellers.file": Path("mine.csv").absolute()}) == [1, 2]


def test_an_override_may_replace_the_sweep_and_give_a_table_that_it_varies():
    keys = {"rules.mine": {"type": "ewa"}, "sellers.rule": "mine"}
    scenario = acesim.load("cournot", keys | {"sweep": {"rules.mine.imagination": [0, 1]}})
    assert [case.rules["mine"].parameters.imagination for case in scenario.cases] == [0, 1]


def test_a_change_to_a_rule_that_nobody_uses_is_refused():
    others = {"buyers.rule": "truthful", "sellers.rule": "ewa"}
    swept = others | {"sweep": {"rules.learner.recency": [0.1, 0.9]}}
    assert "sweep.rules.learner.recency: has no effect" in refusal(
        acesim.load, "electricity", swept
    )
    assert "has no effect" in refusal(
        acesim.load, "electricity", others | {"rules.learner.recency": 1}
    )
    swept["sweep"]["sellers.rule"] = [swept.pop("sellers.rule"), "learner"]
    assert len(acesim.load("electricity", swept).cases) == 4


def test_an_override_of_all_that_bundles_set_ends_their_axis():
    sweep = {"supply": {"tight": {"sellers.capacity": 5}, "ample": {"sellers.capacity": 20}}}
    (case,) = acesim.load("electricity", {"sweep": sweep, "sellers.capacity": 9}).cases
    assert case.labels == {}
