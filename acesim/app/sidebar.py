"""The settings in the sidebar."""

from collections.abc import Callable
from typing import Any

import solara

from acesim.app.controls import Control, as_text, controls_of, from_text
from acesim.app.setup import RIVALS, VERSIONS, Setup
from acesim.base.errors import listing
from acesim.base.parameters import Parameters
from acesim.core.variants import VARIANTS
from acesim.scenario.catalog import MARKETS, RULES, summary_of
from acesim.scenario.files import load
from acesim.scenario.scenario import Scenario, describe_labels
from acesim.scenario.shipped import shipped_scenarios

Edit = Callable[[Callable[[Setup], Setup]], None]
"""Applies a change to the latest settings, which an older handler may not hold."""


@solara.component
def slider(control: Control, on_value: Callable[[Any], None]) -> Any:
    """It reports when it is let go, since every change starts the run again."""
    assert control.slider is not None
    least, most, step = control.slider
    value = control.value if isinstance(control.value, int | float) else least
    drawn = solara.v.Slider(
        v_model=value,
        min=least,
        max=most,
        step=step,
        thumb_label=True,
        dense=True,
        hide_details=True,
    )
    solara.v.use_event(drawn, "change", lambda widget, event, chosen: on_value(chosen))
    return drawn


@solara.component
def field(control: Control, edit: Edit) -> None:
    def set_to(value: Any) -> None:
        value = {"type": value} if control.starts_a_table else value
        edit(lambda setup: setup.with_value(control.path, value))

    with solara.Div(classes=["field"]):
        if control.choices:
            solara.Select(control.label, list(control.choices), control.value, set_to, dense=True)
        elif isinstance(control.value, bool):
            solara.Checkbox(label=control.label, value=control.value, on_value=set_to)
        else:
            text = as_text(control.value)
            with solara.Div(classes=["beside"]):
                solara.InputText(
                    control.label, text, lambda typed: set_to(from_text(typed)), dense=True
                )
                if control.slider:
                    slider(control, set_to)
        if control.help:
            solara.Text(control.help, classes=["help"])


def _fields(model: type[Parameters], setup: Setup, path: tuple[str, ...], edit: Edit) -> None:
    given = setup.keys[path[0]] if len(path) == 1 else setup.keys[path[0]][path[1]]
    for control in controls_of(model, given, path):
        field(control, edit).key(repr(control.path))


def _panel(what: str, kind: str) -> Any:
    """Use it in `with`, for what the title folds away."""
    content = solara.v.ExpansionPanelContent()
    header = solara.v.ExpansionPanelHeader(children=[what if what == kind else f"{what}: {kind}"])
    solara.v.ExpansionPanel(children=[header, content]).key(what)
    return content


def _rule_fields(setup: Setup, section: str, name: str, edit: Edit) -> None:
    kind = RULES[setup.keys[section][name]["type"]]

    def choose(chosen: str) -> None:
        edit(lambda setup: setup.with_rule(section, name, chosen))

    with solara.Div(classes=["field"]):
        solara.Select("rule", RULES.names(), kind.name.lower(), choose, dense=True)
        solara.Text(summary_of(kind), classes=["help"])
    _fields(kind.Parameters, setup, (section, name), edit)
    if section == "rules" and len(parts := setup.parts_of(name)) > 1:
        words = f"A rule each for {listing(parts)}"
        solara.Button(words, lambda: edit(lambda setup: setup.split(name)), text=True, small=True)


def _who(setup: Setup, rule: str) -> str:
    users = setup.users_of(rule)
    whole_sides = all(len(names) == len(setup.keys[side]) for side, names in users.items())
    entries = (entry for side in users for entry in setup.keys[side] if entry["rule"] == rule)
    names = list(dict.fromkeys(entry.get("owner", entry["name"]) for entry in entries))
    if whole_sides:
        return " and ".join(users).capitalize()
    return ", ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} more"


@solara.component
def settings(setup: Setup, own: Scenario, edit: Edit) -> None:
    """`own` is the scenario that the app was opened with."""
    shipped = shipped_scenarios()

    def open_scenario(name: str) -> None:
        edit(lambda _: Setup.of(own if name == own.name else load(shipped[name])))

    def open_case(words: str) -> None:
        edit(lambda now: Setup.of(now.source, cases.index(words)))

    def set_side_by_side(wanted: bool) -> None:
        edit(lambda setup: setup.with_side_by_side(wanted))

    names = list(dict.fromkeys([own.name, *shipped]))
    cases = [f"{case.number}: {describe_labels(case.labels)}" for case in setup.source.cases]
    with solara.Div(classes=["settings"]):
        with solara.Div(classes=["beside"]):
            solara.Select("scenario", names, setup.source.name, open_scenario, dense=True)
            field(Control(("seed",), "seed", "", setup.keys.get("seed")), edit)
        if len(cases) > 1:
            solara.Select("case", cases, cases[setup.case], open_case, dense=True)
        solara.Switch(
            label="Two rules side by side", value=setup.side_by_side, on_value=set_side_by_side
        )
        with solara.v.ExpansionPanels(accordion=True):
            market = MARKETS[setup.keys["market"]["type"]]
            with _panel("Market", market.name):
                _fields(market.Parameters, setup, ("market",), edit)
            for variant in (VARIANTS[key].variant for key in setup.keys if key in VARIANTS):
                heading = variant.section.capitalize()
                with _panel(heading, variant.title or heading):
                    _fields(variant.keys, setup, (variant.section,), edit)
            for version, section in zip(VERSIONS, ("rules", RIVALS), strict=True):
                for name, table in setup.keys.get(section, {}).items():
                    who = f"{version} · " * setup.side_by_side + _who(setup, name)
                    with _panel(who, table["type"]):
                        _rule_fields(setup, section, name, edit)
        solara.Text(
            "A change starts the run again. An empty field takes its default.", classes=["help"]
        )
