"""The buttons of play, and the numbers and pictures of the latest frame."""

from collections.abc import Callable
from typing import Any

import jinja2
import solara

from acesim.app.player import SPEEDS, Player, State
from acesim.app.replay import scenario_file

NUMBERS = jinja2.Environment(
    loader=jinja2.PackageLoader("acesim.app", "."), autoescape=True
).get_template("numbers.html.jinja")


@solara.component
def _speed(player: Player, speed: int) -> None:
    menu = {f"{own:,}": own for own in SPEEDS}

    def choose(words: str) -> None:
        player.speed = menu[words]
        player.skip(0)

    solara.Select(
        "rounds a second", list(menu), f"{speed:,}", choose, dense=True, classes=["speed"]
    )


@solara.component
def _downloads(player: Player, name: str) -> None:
    def scenario() -> str:
        stage: Any = player.stage
        return scenario_file(stage.spec, 0 if stage.has_converged else stage.round)

    files = {
        "Scenario": (f"{name}.toml", scenario),
        "Series": (f"{name}-series.csv", lambda: player.stage and player.stage.series_file()),
    }
    with solara.Div(classes=["downloads"]):
        for label, (filename, content) in files.items():
            with solara.FileDownload(content, filename):
                solara.Button(label, icon_name="mdi-download", small=True, text=True)


def _buttons(player: Player, state: State, length: int, reset: Callable[[], None]) -> None:
    round, idle = state.shown.round if state.shown else 0, not state.can_play or state.is_moving
    solara.Button("Reset", reset, small=True)
    label, toggle = ("❚❚ Pause", player.pause) if state.is_moving else ("▶ Play", player.play)
    solara.Button(label, toggle, disabled=not state.can_play, color="primary", classes=["play"])
    solara.Button("Step", lambda: player.skip(1), disabled=idle, small=True)
    label = "To the end" if round < length else f"+{length:,} rounds"
    rest = length - round if round < length else length
    solara.Button(label, lambda: player.skip(rest), disabled=idle, small=True, classes=["skip"])


@solara.component
def view(player: Player, name: str, length: int, problem: str, reset: Callable[[], None]) -> None:
    """`length` is the scenario's, in rounds."""
    state, set_state = solara.use_state(player.state)

    def follow() -> Callable[[], None]:
        player.on_state = set_state
        player.start()
        return player.close

    solara.use_effect(follow, [])
    shown = state.shown
    with solara.Div(classes=["run"]):
        with solara.Div(classes=["top"]):
            with solara.Div(classes=["toolbar"]):
                _buttons(player, state, length, reset)
                _speed(player, player.speed)
                words = f"Round {shown.round:,}" if shown else "Setting up…"
                solara.Text(words, classes=["round"])
                solara.Text(shown.when if shown else "", classes=["when"])
                solara.HTML("a", "Settings", attributes={"href": "#settings"}, classes=["jump"])
                _downloads(player, name)
            solara.Text(state.status, classes=["status"])
            solara.Text("\n".join(filter(None, (problem, state.failure))), classes=["problem"])
        if shown is None:
            return
        html = NUMBERS.render(tables=shown.numbers, is_busy=state.is_busy)
        solara.HTML(unsafe_innerHTML=html, classes=["numbers"])
        with solara.Div(classes=["panels"]):
            for frame in shown.frames:
                with solara.Div(classes=["panel"]):
                    solara.Text(frame.title, classes=["name"])
                    solara.HTML("img", attributes={"src": frame.image, "alt": frame.title})
                    solara.Text(frame.help, classes=["help"])
        solara.Text("\n".join(shown.learned), classes=["learned"])
        solara.Text("\n".join(shown.notes), classes=["help", "notes"])
