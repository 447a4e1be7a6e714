"""Checks a table of keys against its declaration, and words what is wrong."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from acesim.base import limits
from acesim.base.errors import Fault, suggestion
from acesim.base.parameters import declared_keys, item_model, tables_in
from acesim.scenario.settings import Settings

Model = TypeVar("Model", bound=BaseModel)

WORDINGS = {
    "Input should be a valid integer": "must be a whole number",
    "Input should be a valid number": "must be a number",
    "Input should be a valid string": "must be text in quotes",
    "Input should be a valid tuple": "must be a list",
    "Input should be a valid dictionary": "must be a table",
    "Input should be a valid boolean": "must be true or false",
    "Tuple should have at least 1 ": "must not be an empty list",
}
BOUNDS = {"ge": "at least", "gt": "more than", "le": "at most", "lt": "less than"}


def shown(value: Any) -> str:
    """A value as it would be typed, cut short if long."""
    text = (
        repr(value)
        if isinstance(value, float)
        else json.dumps(value, default=str, ensure_ascii=False)
    )
    return text if len(text) <= 60 else f"{text[:57]}..."


def validated(
    model: type[Model],
    keys: Mapping[str, Any],
    place: str | Callable[[str], str],
    faults: list[Fault],
    also_known: Iterable[str] = (),
) -> Model | None:
    """The keys as an instance of `model`, or None with the reasons added to `faults`.

    `place` is the dotted path of the table, or a function that gives the place of a key in it.
    """
    try:
        return model.model_validate(keys)
    except ValidationError as invalid:
        problems: dict[str, str] = {}
        for error in invalid.errors():
            key, table = _locate(error["loc"], model)
            problems.setdefault(key, _problem(error, table, also_known if table is model else ()))
        for key, problem in problems.items():
            where = place(key) if callable(place) else ".".join(filter(None, (place, key)))
            faults.append(Fault(where, problem))
        return None


def _locate(location: tuple[int | str, ...], model: type[BaseModel]) -> tuple[str, type[BaseModel]]:
    """The dotted key that an error is about, and the declaration of the table that holds it."""
    if not location:
        return "", model
    key, *rest = location
    field = declared_keys(model).get(str(key))
    if field and rest and isinstance(rest[0], int) and (item := item_model(field.annotation)):
        inner_key, holder = _locate(tuple(rest[1:]), item)
        return ".".join(filter(None, (str(key), str(rest[0] + 1), inner_key))), holder
    inner = [part for part in rest if isinstance(part, str) and not part.startswith("<")]
    tables = tables_in(field.annotation) if field and inner else []
    if not tables:
        return str(key), model
    table = next((each for each in tables if f"<{each.__name__}>" in rest), tables[0])
    inner_key, holder = _locate(tuple(inner), table)
    return f"{key}.{inner_key}", holder


def _problem(error: Any, model: type[BaseModel], also_known: Iterable[str]) -> str:
    if error["type"] == "extra_forbidden" and error["loc"][-1] in Settings.model_fields:
        return "unknown key here; move it to the top of the file, above the first [table]"
    if error["type"] == "extra_forbidden":
        return f"unknown key; {suggestion(error['loc'][-1], [*declared_keys(model), *also_known])}"
    if error["type"] == "missing" and isinstance(error["loc"][-1], str):
        field = declared_keys(model)[error["loc"][-1]]
        options = get_args(field.annotation)
        choices = [shown(option) for option in options if isinstance(option, str)]
        if choices:
            return f"is required; choose from: {', '.join(choices)}"
        return f"is required. {field.description or ''}".strip()
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    if error["type"] == "too_long":
        return f"lists too many; the limit is {error['ctx']['max_length']:,}"
    if isinstance(error["input"], dict) and "draw" in error["input"]:
        return "cannot be drawn here; only a number of the market or of a trader can"
    message: str = error["msg"]
    for bound, words in BOUNDS.items():
        if (limit := error.get("ctx", {}).get(bound)) is not None:
            figure = f"{limit:,}" if isinstance(limit, int) else f"{limit:g}"
            is_a_limit = bound == "le" and limit > 1
            message = f"must be {words} {'the limit of ' if is_a_limit else ''}{figure}"
    message = message.replace(f"at least {1 / limits.MAGNITUDE:g}", "more than 0")
    message = next((new for old, new in WORDINGS.items() if message.startswith(old)), message)
    message = message.replace("Input should", "must").replace("'", '"')
    return f"{message}, not {shown(error['input'])}"
