"""Writes reference.md and commands.md from the declarations of keys, names, limits and commands."""

import inspect
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import thresholds
import typer
from pydantic import BaseModel

import acesim
from acesim import Market
from acesim.base.registry import is_built_in
from acesim.base.sides import section_of
from acesim.cases.varying.draw import Draw
from acesim.cli.main import app
from acesim.scenario.catalog import MARKETS, RULES, summary_of
from acesim.scenario.drafts import TableSource
from acesim.scenario.ranges import Sampling, SweptRange
from acesim.scenario.schema import key_help
from acesim.scenario.settings import Settings

GENERATED = "<!-- Written by docs/make_reference.py. Edit the declarations, not this page. -->"
REFERENCE = """\
This page has every key of a [scenario](scenarios.md), then each market with its measures and each
rule with its equation. After those come the [limits](#limits-on-input), the
[thresholds](#thresholds) and the [Python names](#python).
See also the [glossary](glossary.md)."""
COMMANDS = """\
SCENARIO is a path, or the name of a shipped scenario. The exit status is 0 when done, 1 if a claim
or a run failed, and 2 for bad input. Progress goes to standard error. Each command is
[in Python](python.md#commands) too."""


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *([f"`{row[0]}`", *row[1:]] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |".replace("*", r"\*") for line in lines)


def keys(model: type[BaseModel], shared: type[BaseModel] = BaseModel) -> str:
    """Without those that are just as in `shared`."""
    known = [] if shared is BaseModel else list(key_help(shared))
    rows = [row for row in key_help(model) if row not in known]
    return table(["Key", "Values", "Default", "Meaning"], rows) if rows else "It has no keys."


def reference() -> Iterator[str]:
    yield from ("# Reference", GENERATED, REFERENCE)
    yield from ("## Top-level keys", keys(Settings))
    yield from ("## Keys of an entry that reads a table", keys(TableSource))
    yield from ("## Keys of a series or a formula", keys(acesim.Series))
    yield from ("## Keys of a draw", keys(Draw))
    yield from ("## Keys of `[tournament]`", keys(acesim.Tournament))
    yield from ("## Keys of a range in `[sweep]`", keys(SweptRange))
    yield from ("## Keys of `[sampling]`", keys(Sampling))
    yield from ("## Keys of every `[market]`", keys(Market.Parameters))
    for kind, registry in (("Market", MARKETS), ("Rule", RULES)):
        for component in registry.members():
            if not is_built_in(component.__module__):
                continue
            yield f"## {kind} `{component.name}`"
            shared = Market.Parameters if issubclass(component, Market) else BaseModel
            yield from (inspect.cleandoc(component.__doc__), keys(component.Parameters, shared))
            if issubclass(component, Market):
                for side, entry in component.sides.items():
                    yield from (f"### `[[{section_of(side)}]]`", keys(entry))
                measures = [(measure.name, measure.help) for measure in component.measures]
                yield from ("### Measures", table(["Measure", "Meaning"], measures))
    yield from thresholds.SECTIONS
    yield from ("## Python", "`help(acesim.NAME)` has the rest.")
    names = [name for name in acesim.__all__ if not name.startswith("_")]
    summaries = [(name, summary_of(getattr(acesim, name))) for name in names]
    yield table(["Name", "Is"], summaries)


def commands() -> Iterator[str]:
    yield from ("# Commands", GENERATED, COMMANDS)
    for name, command in typer.main.get_command(app).commands.items():
        shown = [own for own in command.params if not own.hidden]
        options = [own for own in shown if own.param_type_name == "option"]
        names = [(own.metavar.strip("[]"), own.required) for own in shown if own not in options]
        arguments = [word if required else f"[{word}]" for word, required in names]
        yield f"## `{' '.join([name, *arguments])}`"
        yield inspect.cleandoc(command.help)
        yield table(["Option", "Meaning"], map(option, options))


def option(declared) -> tuple[str, str]:
    default = (
        "" if declared.default is None or declared.is_flag else f" By default {declared.default}."
    )
    words = f"{declared.help}{' Required.' * declared.required}{default}"
    return f"{declared.opts[0]} {declared.metavar or ''}".strip(), words


PAGES = {Path(__file__).with_name(f"{page.__name__}.md"): page for page in (reference, commands)}


def text_of(path: Path) -> str:
    return "\n\n".join(PAGES[path]()) + "\n"


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(text_of(path), encoding="utf-8")
