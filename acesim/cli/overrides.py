"""The `--set KEY=VALUE` option."""

from typing import Any

from acesim.core.errors import InputError
from acesim.scenario.files import load
from acesim.scenario.keys import typed_value
from acesim.scenario.scenario import Scenario


def load_with(scenario: str, settings: list[str] | None, **options: int | None) -> Scenario:
    overrides: dict[str, Any] = {}
    for setting in settings or ():
        key, sign, text = (part.strip() for part in setting.partition("="))
        if not key or not sign:
            raise InputError(f'--set takes KEY=VALUE, such as market.k=0.3, not "{setting}"')
        overrides[key] = typed_value(text)
    overrides |= {key: value for key, value in options.items() if value is not None}
    return load(scenario, overrides)
