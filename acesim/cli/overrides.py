"""Options of the form KEY=VALUE, such as `--set`."""

from typing import Any

from acesim.base.errors import InputError
from acesim.scenario.files import load
from acesim.scenario.keys import typed_value
from acesim.scenario.scenario import Scenario


def pairs(option: str, example: str, given: list[str] | None) -> dict[str, str]:
    found = {}
    for setting in given or ():
        key, sign, text = (part.strip() for part in setting.partition("="))
        if not key or not sign:
            raise InputError(f'{option} takes KEY=VALUE, such as {example}, not "{setting}"')
        found[key] = text
    return found


def typed_pairs(option: str, example: str, given: list[str] | None) -> dict[str, Any]:
    return {key: typed_value(text) for key, text in pairs(option, example, given).items()}


def load_with(scenario: str, given: list[str] | None, **options: int | None) -> Scenario:
    overrides = typed_pairs("--set", "market.k=0.3", given)
    overrides |= {key: value for key, value in options.items() if value is not None}
    return load(scenario, overrides)
