"""The settings beside the run. They are drawn only when they change, and never for a frame."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import solara

from acesim.analysis.as_text import in_a_row
from acesim.app.controls import Control, as_text, controls_of, rules_that_fit
from acesim.app.desk import Desk, Edit
from acesim.app.fields import field, problem_beside
from acesim.app.item_list import item_list, lists_in
from acesim.app.setup import RIVALS, VERSIONS, Path, Setup, is_a_comparison
from acesim.app.trader_list import trader_list
from acesim.app.uploads import Uploads, file_chooser, scenario_among
from acesim.base.errors import listing
from acesim.base.parameters import Parameters
from acesim.base.sides import SIDES
from acesim.core.variants import VARIANTS
from acesim.plots.style import shortened
from acesim.scenario.catalog import MARKETS, RULES, summary_of
from acesim.scenario.files import load
from acesim.scenario.scenario import describe_labels
from acesim.scenario.shipped import shipped_scenarios

RESTARTS, STRIKES = "restarts the run", "strikes it as a shock"
PLAYED_AGAIN = "The earlier rounds were played again with the newcomer idle, so they may differ."
SHOCKS_SHOWN = 8


def _field(desk: Desk, control: Control, edit: Edit) -> None:
    def set_to(value: Any) -> None:
        value = {"type": value} if control.starts_a_table else value
        edit(lambda setup: setup.with_value(control.path, value), control.path)

    field(control, set_to, desk.problem_at(control.path)).key(repr(control.path))


def _fields(desk: Desk, model: type[Parameters], path: Path, edit: Edit) -> None:
    keys = desk.shown.keys[path[0]]
    for control in controls_of(model, keys[path[1]] if path[1:] else keys, path):
        _field(desk, control, edit)


@solara.component
def _rule_fields(desk: Desk, section: str, name: str, edit: Edit) -> None:
    kind, place = RULES[desk.shown.keys[section][name]["type"]], (section, name)
    fitting = solara.use_memo(lambda: rules_that_fit(desk.spec.cases[0], name), [desk.spec, name])

    def choose(chosen: str) -> None:
        edit(lambda setup: setup.with_rule(section, name, chosen), place)

    choices = tuple(sorted({*fitting, kind.name.lower()}))
    menu = Control(place, "rule", summary_of(kind), kind.name.lower(), choices)
    field(menu, choose, desk.problem_at(place))
    _fields(desk, kind.Parameters, place, edit)
    if section == "rules" and len(parts := desk.shown.parts_of(name)) > 1:
        words = f"A rule each for {listing(parts)}"
        split = partial(edit, lambda setup: setup.split(name), place)
        solara.Button(words, split, text=True, small=True, classes=["wordy"]).key("split")


def _who(setup: Setup, rule: str) -> str:
    users, names = setup.users_of(rule), list(setup.traders_of(rule))
    if all(len(own) == len(setup.keys[side]) for side, own in users.items()):
        return in_a_row(list(users)).capitalize()
    return ", ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} more"


def _folds(desk: Desk, edit: Edit) -> Iterator[tuple[Any, str, Callable[[], Any]]]:
    """For each, what identifies it, its title, and what draws its contents."""
    setup = desk.shown
    market = MARKETS[setup.keys["market"]["type"]]
    yield (
        "market",
        f"Market: {market.name}",
        partial(_fields, desk, market.Parameters, ("market",), edit),
    )
    for key, model in lists_in(market.Parameters, setup.keys["market"]):
        title = f"{key.replace('_', ' ').capitalize()} ({len(setup.keys['market'][key]):,})"
        yield ("market", key), title, partial(item_list, desk, key, model, edit)
    for variant in (VARIANTS[key].variant for key in setup.keys if key in VARIANTS):
        title = variant.section.capitalize() + f": {variant.title}" * bool(variant.title)
        yield variant.section, title, partial(_fields, desk, variant.keys, (variant.section,), edit)
    for side in (side for side in SIDES if side in setup.keys):
        title = f"{side.capitalize()} ({len(setup.keys[side]):,})"
        yield side, title, partial(trader_list, desk, side, edit)
    for version, section in zip(
        VERSIONS[: 1 + setup.side_by_side], ("rules", RIVALS), strict=False
    ):
        for name in setup.rules_in_use():
            who, kind = _who(setup, name), setup.keys[section][name]["type"]
            title = f"{version} · " * setup.side_by_side + (
                who if who == kind else f"{who}: {kind}"
            )
            yield (section, name), title, partial(_rule_fields, desk, section, name, edit)


def _choice_of_scenario(desk: Desk, edit: Edit) -> None:
    setup, shipped = desk.shown, shipped_scenarios()
    cases = [f"{case.number}: {describe_labels(case.labels)}" for case in setup.source.cases]

    def open_scenario(name: str) -> None:
        edit(lambda _: desk.others.get(name) or Setup.of(load(shipped[name])), ())

    def open_files(files: Uploads) -> None:
        edit(lambda _: Setup.of(scenario_among(files)), ("file",))

    def open_case(words: str) -> None:
        edit(lambda now: now.with_case(cases.index(words)), ())

    names = list(
        dict.fromkeys([*sorted({setup.source.name, *desk.others} - set(shipped)), *shipped])
    )
    solara.Select("scenario", names, setup.source.name, open_scenario, dense=True).key("scenario")
    with solara.Div(classes=["beside", "links"]).key("files"):
        file_chooser(open_files)
        restore = partial(edit, lambda now: Setup.of(now.source, now.case), ("file",))
        solara.Button("Undo all edits", restore, text=True, small=True)
    problem_beside(desk.problem_at(("file",)))
    if len(cases) > 1 and not is_a_comparison(setup.source):
        solara.Select("case", cases, cases[setup.case], open_case, dense=True).key("case")


@solara.component
def settings(desk: Desk, edit: Edit, set_desk: Callable[[Desk], None]) -> None:
    opened, set_opened = solara.use_state(None)
    setup, folds = desk.shown, list(_folds(desk, edit))
    keys = [key for key, *_ in folds]

    def set_side_by_side(wanted: bool) -> None:
        edit(lambda now: now.with_side_by_side(wanted), ())

    def set_manner(words: str) -> None:
        set_desk(replace(desk, strikes=words == STRIKES))
        edit(lambda now: now, desk.at_fault)  # a change that was refused may now work

    with solara.Div(classes=["settings"], attributes={"id": "settings"}):
        _choice_of_scenario(desk, edit)
        _field(desk, Control(("seed",), "seed", "", setup.keys.get("seed"), default=0), edit)
        solara.Switch(
            label="Two rules side by side", value=setup.side_by_side, on_value=set_side_by_side
        ).key("side by side")
        manner = STRIKES if desk.strikes else RESTARTS
        label = "A change to the market or its traders"
        solara.Select(label, [RESTARTS, STRIKES], manner, set_manner, dense=True).key("manner")
        with solara.Div(classes=["shocks"]).key("shocks"):
            for round, changes in desk.shocks[-SHOCKS_SHOWN:]:
                words = listing(
                    f"{key} = {shortened(as_text(changes[key]), 50)}" for key in changes
                )
                solara.Text(f"Round {round:,}: {words}", classes=["help"])
            if desk.has_entrants:
                solara.Text(PLAYED_AGAIN, classes=["help"])
        with solara.v.ExpansionPanels(
            v_model=keys.index(opened) if opened in keys else None,
            on_v_model=lambda place: set_opened(keys[place] if place in range(len(keys)) else None),
            accordion=True,
        ).key("folds"):
            for key, title, draw in folds:
                with solara.v.ExpansionPanel().key(repr(key)):
                    solara.v.ExpansionPanelHeader(children=[title])
                    with solara.v.ExpansionPanelContent():
                        if key == opened:
                            draw()
