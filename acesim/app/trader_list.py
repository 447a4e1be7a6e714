"""The traders of one side, to edit, add to and remove from."""

from functools import partial
from typing import Any

import solara

from acesim.app.controls import Control, controls_of
from acesim.app.desk import Desk, Edit
from acesim.app.fields import field, problem_beside, text_field
from acesim.app.rows import Row, rows_of, with_another, with_count, with_key
from acesim.base.parameters import Entry
from acesim.base.sides import one_of, side_of
from acesim.scenario.keys import USUAL_KEYS

ROWS_OF_A_PAGE = 10


@solara.component
def _row(desk: Desk, row: Row, model: type[Entry], edit: Edit) -> None:
    is_unfolded, set_unfolded = solara.use_state(False)
    place = (row.side, row.names[0])

    def set_to(key: str, value: Any) -> None:
        if key == "count":
            edit(lambda setup: with_count(setup, row, 1 if value is None else value), (*place, key))
        else:
            edit(lambda setup: with_key(setup, row, key, value), (*place, *key.split(".")))

    own = [c for c in controls_of(model, row.keys, place) if c.path[2] not in Entry.model_fields]
    usual = [c for c in own if c.path[2] in USUAL_KEYS]
    usual = usual or [c for c in own if c.default == "required" and not c.path[3:]]
    usual.sort(key=lambda c: c.label == "capacity")
    more = [control for control in own if control not in usual]
    with solara.Div(classes=["trader"], attributes={"role": "group", "aria-label": row.title}):
        with solara.Div(classes=["heading"]):
            solara.Text(row.title)
            if more:
                words = "Fewer keys" if is_unfolded else "More keys"
                solara.Button(words, lambda: set_unfolded(not is_unfolded), text=True, x_small=True)
            solara.Button("Remove", partial(set_to, "count", 0), text=True, x_small=True)
        with solara.Div(classes=["beside"]):
            for control in (
                *usual,
                Control((*place, "count"), "count", "", len(row.names), default=1),
            ):
                is_wrong = bool(desk.problem_at(control.path))
                text_field(control, partial(set_to, ".".join(control.path[2:])), is_wrong).key(
                    control.label
                )
        problem_beside(desk.problem if desk.at_fault[:2] == place else "")
        for control in more if is_unfolded else ():
            field(control, partial(set_to, ".".join(control.path[2:]))).key(control.label)


@solara.component
def trader_list(desk: Desk, side: str, edit: Edit) -> None:
    page, set_page = solara.use_state(1)
    rows, one = rows_of(desk.shown, side), one_of(side_of(side))
    model, pages = desk.shown.model_of(side), max(1, -(-len(rows) // ROWS_OF_A_PAGE))
    first = (min(page, pages) - 1) * ROWS_OF_A_PAGE

    def add() -> None:
        set_page(len(rows) // ROWS_OF_A_PAGE + 1)
        edit(lambda setup: with_another(setup, side), (side,))

    with solara.Div():
        for row in rows[first : first + ROWS_OF_A_PAGE]:
            _row(desk, row, model, edit).key(row.names[0])
    if pages > 1:
        solara.v.Pagination(
            v_model=min(page, pages), on_v_model=set_page, length=pages, total_visible=5
        ).key("pages")
    solara.Button(f"Add a {one}", add, small=True, classes=["mt-3"]).key("add")
    problem_beside(desk.problem_at((side,)))
