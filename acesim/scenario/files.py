"""Scenario files."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from acesim.base import limits
from acesim.base.errors import InputError, suggestion
from acesim.scenario.folder import TableFolder
from acesim.scenario.scenario import Scenario
from acesim.scenario.shipped import shipped_scenarios
from acesim.scenario.validation import shown
from acesim.tables.text import read_text

ScenarioLike = Scenario | str | os.PathLike[str]
"""A Scenario, the path of a scenario file, or the name of a shipped one."""

# What people type that TOML does not take, by how the line looks.
SLIPS = {
    "[“”‘’„]": 'Use straight quotes, as in "this"',
    r'"[^"]*\\': "Write a path with / in place of \\",
    r"=\s*-?\d[\d.]*[, ]\d": "Write a number with a decimal point and no grouping, as in 2000.5",
    r"=\s*(?!(true|false|inf|nan)\b)[^\W\d]": "Put text in quotes",
}


def load(scenario: str | os.PathLike[str], overrides: Mapping[str, Any] | None = None) -> Scenario:
    """Read and validate a scenario file, or a shipped scenario given by name.

    `overrides` sets dotted keys, as in `{"market.k": 0.3, "runs": 10}`.
    """
    path = locate(scenario)
    tables = TableFolder(path.absolute().parent)
    return Scenario.from_document(read_document(path), path.stem, tables, str(path), overrides)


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
    beside = {file.stem: file.name for file in Path(name).parent.glob("*.toml")}
    near = difflib.get_close_matches(Path(name).stem, beside, n=1, cutoff=0.7)
    hint = f'did you mean "{beside[near[0]]}"?' if near else suggestion(Path(name).stem, shipped)
    raise InputError(f"is neither a file nor a shipped scenario; {hint}", name)


def read_document(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except RecursionError:
        problem = f"is nested past the limit of {limits.NESTING} levels"
        raise InputError(problem, str(path)) from None
    except ValueError as error:
        raise InputError(f"is not valid TOML: {error}{_advice(text, error)}", str(path)) from None


def _advice(text: str, error: ValueError) -> str:
    """The line at fault, and what would be right if the slip is a usual one."""
    number = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(number[1]) - 1].strip()[:200] if number else ""
    advice = [words for look, words in SLIPS.items() if re.search(look, line)][:1]
    return "".join(f"\n  {each}" for each in (line, *advice) if each)
