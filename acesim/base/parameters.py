"""Typed declarations of the keys that a scenario may give a rule, a market or a trader."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, ClassVar, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    ValidationInfo,
    WithJsonSchema,
    field_validator,
)
from pydantic.fields import FieldInfo

from acesim.base import limits

# Looking a type up among these is far quicker than asking whether a value is a table.
SCALARS = frozenset({float, int, str, bool, type(None)})
# Three zeros may be a group of thousands, as in 1.000.
WHOLE_NUMBER = re.compile(r"(-?\d+)[.,](?!000$)0+")


def _printable(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    if any(unicodedata.category(character) == "Cc" for character in text):
        raise ValueError("must not hold line breaks or control characters")
    return text


def as_label(value: Any) -> Any:
    """A whole number as text, however a file has stored it. Anything else stays as it is."""
    if isinstance(value, str):
        found = WHOLE_NUMBER.fullmatch(text := value.strip())
        return found[1] if found else text
    value = value.item() if hasattr(value, "item") else value  # one of NumPy's
    is_whole = type(value) is int or (type(value) is float and value.is_integer())
    return str(int(value)) if is_whole else value


def _shape_of(value: Any) -> str:
    return "<list>" if hasattr(value, "__len__") and not isinstance(value, str) else "<one>"


Name = Annotated[str, Field(max_length=200), AfterValidator(_printable)]
# A name that may be a number, as that of a bus often is: 101, 101.0 and "101.0" are all "101".
Label = Annotated[
    Name,
    BeforeValidator(as_label),
    WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "integer"}]}),
]
Price = Annotated[float, Field(ge=-limits.MAGNITUDE, le=limits.MAGNITUDE)]
Amount = Annotated[float, Field(ge=0, le=limits.MAGNITUDE)]
Share = Annotated[float, Field(ge=0, le=1)]

# For a key that takes one value or a list, with members tagged "<one>" and "<list>". A plain
# union would report each mistake twice, once for each form.
ONE_OR_LIST = Discriminator(_shape_of)
Amounts = Annotated[
    Annotated[Amount, Tag("<one>")] | Annotated[tuple[Amount, ...], Tag("<list>")], ONE_OR_LIST
]
Prices = Annotated[
    Annotated[Price, Tag("<one>")] | Annotated[tuple[Price, ...], Tag("<list>")], ONE_OR_LIST
]


class Parameters(BaseModel):
    """The keys of one rule or market: a field each, with bounds, a default and a line of help.

    Validation, the JSON schema, `acesim list` and the reference docs all derive from these.
    """

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True, populate_by_name=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _as_people_type_it(cls, value: Any, info: ValidationInfo) -> Any:
        """A choice may be in any letter case, but true is not the number 1."""
        annotation = cls.model_fields[info.field_name or ""].annotation
        if isinstance(value, bool) and annotation not in (bool, bool | None):
            raise ValueError("does not take true or false")
        if isinstance(value, str) and annotation in (bool, bool | None):
            return as_label(value)  # a column of 1 and 0 may have been saved as 1.0 and 0.0
        if isinstance(value, str) and value not in (choices := get_args(annotation)):
            return value.lower() if value.lower() in choices else value
        return value


@cache
def declared_keys(model: type[BaseModel]) -> Mapping[str, FieldInfo]:
    """By the names that a scenario gives them. A key such as "from" is a field's alias."""
    return {own.alias or name: own for name, own in model.model_fields.items()}


def key_of(model: type[BaseModel], field: str) -> str:
    return model.model_fields[field].alias or field


def item_model(annotation: Any) -> type[Parameters] | None:
    """The kind of table, if this is a list of tables of one kind, or an optional one."""
    parts = [own for own in get_args(annotation) if own is not type(None)]
    if get_origin(annotation) is tuple:
        is_a_list = parts[1:] == [...] and tables_in(parts[0])[:1] == [parts[0]]
        return parts[0] if is_a_list else None
    is_wrapped = (
        get_origin(annotation) is Annotated or len(parts) == len(get_args(annotation)) - 1 == 1
    )
    return item_model(parts[0]) if is_wrapped else None


@cache
def list_keys(model: type[BaseModel]) -> Mapping[str, type[Parameters]]:
    """Those that are lists of tables, each with the kind of its items."""
    found = ((key, item_model(own.annotation)) for key, own in declared_keys(model).items())
    return {key: kind for key, kind in found if kind}


def tables_in(annotation: Any) -> list[type[Parameters]]:
    """The kinds of table that a key may hold. In a union, each is tagged "<ItsClassName>"."""
    if isinstance(annotation, type) and issubclass(annotation, Parameters):
        return [annotation]
    return [table for part in get_args(annotation) for table in tables_in(part)]


def type_of_table(table: type[Parameters]) -> str | None:
    """The value of `type` that selects this kind of table, if it has that key."""
    declared = table.model_fields.get("type")
    return get_args(declared.annotation)[0] if declared else None


class Entry(Parameters):
    """The keys that every entry of traders has, such as one of `[[buyers]]` or `[[sellers]]`."""

    of_the_owner: ClassVar[tuple[str, ...]] = ("rule",)  # the keys that all its units share
    is_optional: ClassVar[bool] = False  # whether its side may have no entries

    name: Name | None = Field(None, description="Shown in results; copies get -1, -2, ...")
    rule: Name = Field(description="A [rules.*] table, or a rule type with its defaults")
    count: int = Field(1, ge=1, le=limits.TRADERS, description="Identical copies")
