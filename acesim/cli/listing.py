"""`acesim list`."""

import inspect

from pydantic import BaseModel

from acesim.base.errors import InputError, suggestion
from acesim.base.sides import section_of
from acesim.cli.terminal import say, show_table
from acesim.core.component import Component
from acesim.core.market import Market
from acesim.overview import available
from acesim.report.text import TextTable
from acesim.scenario.catalog import MARKETS, RULES
from acesim.scenario.schema import key_help
from acesim.scenario.shipped import shipped_scenarios
from acesim.studies import STUDIES
from acesim.tables.text import read_text

TITLES = {"market": "Markets", "rule": "Rules", "scenario": "Scenarios", "study": "Studies"}


def show(name: str | None) -> None:
    """Everything, or one kind such as "rules", or one thing in full."""
    everything = available()
    kinds = [kind for kind, title in TITLES.items() if name in (None, kind, title.lower())]
    for kind in kinds:
        rows = everything.loc[everything["kind"] == kind, ["name", "summary"]].to_numpy().tolist()
        show_table(TextTable(TITLES[kind], ["", ""], rows, text_columns=2))
    if kinds or name is None:
        say("`acesim list NAME` shows one in full.", "dim")
    elif name in MARKETS or name in RULES:
        _show_keys(name)
    elif name in STUDIES or name in shipped_scenarios():
        file = name if name in shipped_scenarios() else STUDIES[name].scenario_name
        say(read_text(shipped_scenarios()[file]))
    else:
        raise InputError(f'nothing is named "{name}"; {suggestion(name, everything["name"])}')


def _show_keys(name: str) -> None:
    component: type[Component] = MARKETS[name] if name in MARKETS else RULES[name]
    say(name, "bold")
    say(inspect.cleandoc(component.__doc__ or "") + "\n")
    models: dict[str, type[BaseModel]] = {"Keys": component.Parameters}
    if issubclass(component, Market):
        models |= {f"[[{section_of(side)}]]": entry for side, entry in component.sides.items()}
    for title, model in models.items():
        if rows := [list(key) for key in key_help(model)]:
            show_table(TextTable(title, ["Key", "Values", "Default", "Meaning"], rows, "", 4))
