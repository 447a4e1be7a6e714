"""Writes docs/reference.md from the declarations of the built-in markets and rules."""

import inspect
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from pydantic import BaseModel

from acesim import Market
from acesim.markets.tournament import Tournament
from acesim.scenario.catalog import MARKETS, RULES
from acesim.scenario.entries import TableSource
from acesim.scenario.ranges import Sampling, SweptRange
from acesim.scenario.schema import key_help
from acesim.scenario.settings import Settings

PAGE = Path(__file__).with_name("reference.md")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *([f"`{row[0]}`", *row[1:]] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |".replace("*", r"\*") for line in lines)


def keys(model: type[BaseModel]) -> str:
    rows = list(key_help(model))
    return table(["Key", "Values", "Default", "Meaning"], rows) if rows else "It has no keys."


def paragraphs() -> Iterator[str]:
    yield "# Reference"
    yield "<!-- Written by docs/make_reference.py. Edit the declarations, not this page. -->"
    yield from ("## Top-level keys", keys(Settings))
    yield from ("## Keys of an entry that reads a table", keys(TableSource))
    yield from ("## Keys of `[tournament]`", keys(Tournament))
    yield from ("## Keys of a range in `[sweep]`", keys(SweptRange))
    yield from ("## Keys of `[sampling]`", keys(Sampling))
    for kind, registry in (("Market", MARKETS), ("Rule", RULES)):
        for component in registry.members():
            if not component.is_built_in():
                continue
            yield f"## {kind} `{component.name}`"
            yield from (inspect.cleandoc(component.__doc__), keys(component.Parameters))
            if issubclass(component, Market):
                for side, entry in component.sides.items():
                    yield from (f"### `[[{side}s]]`", keys(entry))
                measures = [(measure.name, measure.help) for measure in component.measures]
                yield from ("### Measures", table(["Measure", "Meaning"], measures))


def page() -> str:
    return "\n\n".join(paragraphs()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
