"""Scenario files."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from acesim.core import limits
from acesim.core.errors import InputError, suggestion
from acesim.scenario.scenario import Scenario
from acesim.scenario.shipped import shipped_scenarios
from acesim.scenario.text import read_text
from acesim.scenario.validation import shown

ScenarioLike = Scenario | str | os.PathLike[str]
"""A Scenario, the path of a scenario file, or the name of a shipped one."""


def load(scenario: str | os.PathLike[str], overrides: Mapping[str, Any] | None = None) -> Scenario:
    """Read and validate a scenario file, or a shipped scenario given by name.

    `overrides` sets dotted keys, as in `{"market.k": 0.3, "runs": 10}`.
    """
    path = locate(scenario)
    return Scenario.from_document(read_document(path), path, overrides or {})


def as_scenario(given: ScenarioLike) -> Scenario:
    return given if isinstance(given, Scenario) else load(given)


def locate(scenario: str | os.PathLike[str]) -> Path:
    """The user's own file if there is one, with or without `.toml`, or else a shipped one."""
    if not isinstance(scenario, str | os.PathLike):
        raise InputError(
            f"a scenario is a path, a name or an acesim.Scenario(**keys), not {shown(scenario)}"
        )
    name, shipped = os.fspath(scenario), shipped_scenarios()
    for path in (Path(name), Path(f"{name}.toml")):
        if path.is_file():
            return path
    if name in shipped:
        return shipped[name]
    hint = suggestion(Path(name).stem, shipped)
    raise InputError(f"is neither a file nor a shipped scenario; {hint}", name)


def read_document(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(
            f"is nested past the limit of {limits.NESTING} levels", str(path)
        ) from None
    except ValueError as error:
        raise InputError(f"is not valid TOML: {error}", str(path)) from None
