"""A market's list of tables, such as its lines: choose one of them, and edit its keys."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import solara

from acesim.app.controls import controls_of
from acesim.app.desk import Desk, Edit
from acesim.app.fields import field, problem_beside
from acesim.app.setup import Table
from acesim.base.parameters import Parameters, declared_keys, tables_in


def lists_in(model: type[Parameters], keys: Table) -> Iterator[tuple[str, type[Parameters]]]:
    """The keys that hold some tables of one kind, each with that kind."""
    for key, declared in declared_keys(model).items():
        items, kinds = keys.get(key), tables_in(declared.annotation)
        is_a_list = isinstance(items, list | tuple) and items and len(kinds) == 1
        if is_a_list and all(isinstance(own, dict) for own in keys[key]):
            yield key, kinds[0]


def _title(place: int, item: Table) -> str:
    words = (f"{key} {own}" for key, own in item.items() if key != "name" and isinstance(own, str))
    return f"{place + 1}: {item.get('name') or ''} {' '.join(words)}".replace(":  ", ": ").strip()


@solara.component
def item_list(desk: Desk, key: str, model: type[Parameters], edit: Edit) -> None:
    wanted, choose = solara.use_state(0)
    items = desk.shown.keys["market"][key]
    place, titles = min(wanted, len(items) - 1), [_title(*own) for own in enumerate(items)]

    def set_to(path: tuple[str, ...], value: Any) -> None:
        edit(lambda setup: setup.with_item(key, place, path[3:], value), path)

    solara.v.Autocomplete(
        label=model.__name__.lower(),
        items=titles,
        v_model=titles[place],
        on_v_model=lambda title: choose(titles.index(title)) if title in titles else None,
        dense=True,
    ).key("item")
    here = ("market", key, str(place))
    for control in controls_of(model, items[place], here):
        own = field(control, partial(set_to, control.path), desk.problem_at(control.path))
        own.key(repr(control.path))
    # A refused value of another item still keeps every edit out of play.
    is_of_another = desk.at_fault[:2] == here[:2] and desk.at_fault[:3] != here
    problem_beside(desk.problem if is_of_another else "")
