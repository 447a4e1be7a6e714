"""The numbers and pictures of the Stage, after every frame."""

from collections.abc import Callable
from typing import Any

import solara
from mesa.visualization.utils import update_counter

from acesim.app.stage import Stage
from acesim.report.page import TEMPLATES


@solara.component
def view(stage: solara.Reactive[Stage]) -> None:
    """It draws in the thread that steps, and never while the page is being put together.

    Otherwise Play could step faster than frames are drawn, and Pause would never be heard.
    """
    _, set_frame = solara.use_state(0)

    def follow() -> Callable[[], None]:
        def draw(frame: int) -> None:
            stage.peek().draw()
            set_frame(frame)

        return update_counter.subscribe(draw)

    solara.use_effect(follow, [])
    numbers, frames, learned = stage.value.shown
    if stage.value.why_stopped:
        solara.Error(stage.value.why_stopped, classes=["problem"])
    macros: Any = TEMPLATES.get_template("table.html.jinja").module
    solara.HTML(unsafe_innerHTML=str(macros.table(numbers)), classes=["numbers"]).key("numbers")
    with solara.Div(classes=["panels"]).key("panels"):
        for frame in frames:
            with solara.Div(classes=["panel"]):
                solara.Text(frame.title, classes=["name"])
                solara.HTML("img", attributes={"src": frame.image, "alt": frame.title})
                solara.Text(frame.help, classes=["help"])
    with solara.Div().key("learned"):
        for line in learned:
            solara.Div(children=[solara.Text(line)])
    for note in stage.value.notes:
        solara.Div(children=[solara.Text(note, classes=["help"])])
