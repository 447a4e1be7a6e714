"""`acesim list`."""

import inspect

from pydantic import BaseModel

from acesim.cli.terminal import say, show_table
from acesim.core.component import Component
from acesim.core.errors import InputError, suggestion
from acesim.core.market import Market
from acesim.overview import available
from acesim.report.tables import TextTable
from acesim.scenario.catalog import MARKETS, RULES
from acesim.scenario.schema import key_help

TITLES = {"market": "Markets", "rule": "Rules", "scenario": "Scenarios", "study": "Studies"}


def show_everything() -> None:
    for kind, own in available().groupby("kind", sort=False):
        rows = own[["name", "summary"]].to_numpy().tolist()
        show_table(TextTable(TITLES[kind], ["", ""], rows, text_columns=2))
    say("`acesim list NAME` shows a rule's or a market's equations and keys.", "dim")


def show_one(name: str) -> None:
    if name not in MARKETS and name not in RULES:
        hint = suggestion(name, MARKETS.names() + RULES.names())
        raise InputError(f'no rule or market is named "{name}"; {hint}')
    component: type[Component] = MARKETS[name] if name in MARKETS else RULES[name]
    say(name, "bold")
    say(inspect.cleandoc(component.__doc__ or "") + "\n")
    models: dict[str, type[BaseModel]] = {"Keys": component.Parameters}
    if issubclass(component, Market):
        models |= {f"[[{side}s]]": entry for side, entry in component.sides.items()}
    for title, model in models.items():
        if rows := [list(key) for key in key_help(model)]:
            show_table(TextTable(title, ["Key", "Values", "Default", "Meaning"], rows, "", 4))
