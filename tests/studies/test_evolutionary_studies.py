import pytest

import acesim
from acesim.studies import find_study


@pytest.mark.parametrize("study", ["axelrod", "vriend"])
def test_every_claim_holds(study):
    reproduction = acesim.reproduce(study, runs=20)
    assert reproduction.holds, reproduction.claims


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("axelrod", {"market.payoffs": [[[3, 3], [0, 9]], [[9, 0], [1, 1]]]}),
        ("vriend", {"rules.firm.mutation": 0.5, "market.quantities": [18, 19], "rounds": 2000}),
    ],
)
def test_the_claims_can_fail(name, keys):
    study = find_study(name)
    claims = study.assess(acesim.run(study.scenario(5).updated(keys))).claims
    assert not claims["holds"].iloc[-1]
