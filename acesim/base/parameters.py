"""Typed declarations of the keys that a scenario may give a rule, a market or a trader."""

import unicodedata
from typing import Annotated, Any, ClassVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    ValidationInfo,
    field_validator,
)

from acesim.base import limits


def _printable(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    if any(unicodedata.category(character) == "Cc" for character in text):
        raise ValueError("must not hold line breaks or control characters")
    return text


def _shape_of(value: Any) -> str:
    return "<list>" if hasattr(value, "__len__") and not isinstance(value, str) else "<one>"


Name = Annotated[str, Field(max_length=200), AfterValidator(_printable)]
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

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @field_validator("*", mode="before")
    @classmethod
    def _as_people_type_it(cls, value: Any, info: ValidationInfo) -> Any:
        """A choice may be in any letter case, but true is not the number 1."""
        annotation = cls.model_fields[info.field_name or ""].annotation
        if isinstance(value, bool) and annotation not in (bool, bool | None):
            raise ValueError("does not take true or false")
        if isinstance(value, str) and value not in (choices := get_args(annotation)):
            return value.lower() if value.lower() in choices else value
        return value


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
