import tomllib

import jsonschema
import pytest

import acesim
from acesim.scenario.shipped import shipped_scenarios


def document(name):
    return tomllib.loads(shipped_scenarios()[name].read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", shipped_scenarios())
def test_shipped_scenarios_fit_the_schema(name):
    validator = jsonschema.Draft202012Validator(acesim.schema())
    validator.check_schema(validator.schema)
    assert [error.message for error in validator.iter_errors(document(name))] == []


@pytest.mark.parametrize(
    "spoil",
    [
        lambda keys: keys["market"].update(pricing="dutch"),
        lambda keys: keys["rules"]["learner"].update(recncy=0.1),
        lambda keys: keys["sellers"][0].update(capacity=-1),
        lambda keys: keys.update(rounds="many"),
    ],
)
def test_the_schema_catches_mistakes(spoil):
    keys = document("electricity")
    spoil(keys)
    assert not jsonschema.Draft202012Validator(acesim.schema()).is_valid(keys)
