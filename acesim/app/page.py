"""The page. Each tab has a desk and a player of its own."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import solara

from acesim.app import launch
from acesim.app.desk import Change, Desk
from acesim.app.player import Player, usual_speed
from acesim.app.setup import Setup
from acesim.app.sidebar import settings
from acesim.app.view import view

STYLE = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
TABS_KEPT = 50
KEEPS_GOING = "The run keeps the last settings that were valid."

# By the key in each tab's address: its desk, and the round that it has reached.
_TABS: dict[str, tuple[Desk, Callable[[], int]]] = {}


def _opened(key: str) -> tuple[Desk, Player]:
    if key in _TABS:
        desk, round = _TABS[key]
        return desk, Player(desk.spec, round())
    scenario, side_by_side = launch.OPENING
    desk = Desk.of(
        Setup.of(scenario).with_side_by_side(True) if side_by_side else Setup.of(scenario)
    )
    return desk, Player(desk.spec)


@solara.component
def Layout(children: list[Any]) -> Any:  # noqa: N802 (Solara looks for this name)
    return solara.Div(children=children)


@solara.component
def Page() -> None:  # noqa: N802
    key = solara.use_router().search
    first, player = solara.use_memo(lambda: _opened(key), [])
    desk = solara.use_reactive(first)
    _TABS[key] = desk.value, lambda: player.round
    while len(_TABS) > TABS_KEPT:
        del _TABS[next(iter(_TABS))]

    def set_desk(new: Desk) -> None:
        if new.valid.source is not desk.peek().valid.source:
            player.pause()
            player.speed = usual_speed(new.spec)
        if new.spec is not desk.peek().spec:
            player.load(new.spec, new.first_round)
        desk.value = new

    def edit(change: Change, path: tuple[str, ...]) -> None:
        set_desk(desk.peek().edited(change, player.round, path))

    def reset() -> None:
        player.pause()
        set_desk(desk.peek().restarted())

    spec, problem = desk.value.spec, desk.value.problem
    with solara.Div(classes=["acesim"]):
        solara.Style(STYLE)
        solara.Title(f"{spec.name} · acesim")
        with solara.Div(classes=["question"]):
            solara.v.Html(tag="h1", children=[spec.description or spec.name])
            solara.lab.ThemeToggle()
        view(
            player, spec.name, spec.cases[0].rounds, problem and f"{problem}\n{KEEPS_GOING}", reset
        )
        settings(desk.value, edit, set_desk)
