"""The numbers and pictures of the Stage, after every frame."""

from typing import Any

import solara
from mesa.visualization.utils import update_counter

from acesim.app.panels import Board
from acesim.app.stage import MOST_ROUNDS, Stage
from acesim.report.page import TEMPLATES


@solara.component
def view(stage: Stage) -> None:
    update_counter.get()
    board = solara.use_memo(lambda: Board(stage), [stage])
    with stage.lock:
        numbers, frames = stage.numbers(), board.frames()
    if stage.failure:
        solara.Error(stage.failure, classes=["problem"])
    table: Any = TEMPLATES.get_template("table.html.jinja").module
    solara.HTML(unsafe_innerHTML=str(table.table(numbers)), classes=["numbers"])
    with solara.Div(classes=["panels"]):
        for frame in frames:
            with solara.Div(classes=["panel"]):
                solara.Text(frame.title, classes=["name"])
                solara.HTML("img", attributes={"src": frame.image, "alt": frame.title})
                solara.Text(frame.help, classes=["help"])
    first = stage.models[0]
    notes = solara.use_memo(
        lambda: first.market.notes(first.batch.case.learners(first.market)), [stage]
    )
    if stage.round == MOST_ROUNDS:
        notes = [f"The page stops at round {MOST_ROUNDS:,}. For more, use acesim run.", *notes]
    solara.Text(" ".join([stage.spec.description, *notes]), classes=["help"])
