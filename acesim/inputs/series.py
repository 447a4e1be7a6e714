"""A key whose value changes from round to round, or is worked out by a formula."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import (
    AfterValidator,
    Discriminator,
    Field,
    PlainSerializer,
    Tag,
    WrapValidator,
    field_validator,
    model_validator,
)

from acesim.base import limits
from acesim.base.arrays import Floats
from acesim.base.in_file import InFile
from acesim.base.parameters import SCALARS, Amount, Parameters, Price
from acesim.inputs.calendar import Zone
from acesim.inputs.formula import parsed


class Numbers:
    """The numbers of a series: an array that never changes, and is compared by its contents."""

    def __init__(self, values: ArrayLike) -> None:
        self.array: Floats = np.ascontiguousarray(values, "<f8").view()
        self.array.flags.writeable = False

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.array.data).hexdigest()[:16]

    @cached_property
    def lowest(self) -> float:
        return float(self.array.min(initial=np.inf))

    @cached_property
    def highest(self) -> float:
        return float(self.array.max(initial=-np.inf))

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, place: Any) -> Any:
        return self.array[place]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.array, dtype, copy=copy)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Numbers) and self.digest == other.digest)

    def __hash__(self) -> int:
        return hash(self.digest)

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __repr__(self) -> str:
        return f"<{len(self):,} numbers, {self.digest}>"


def _as_numbers(given: Any, checked: Any) -> Numbers:
    return given if isinstance(given, Numbers) else Numbers(checked(given))


def _form_of(value: Any) -> str:
    return "<Series>" if isinstance(value, dict | Source) else "<one>"


_FORM = Discriminator(_form_of)
_Listed = Annotated[
    tuple[Price, ...],
    Field(max_length=limits.SERIES_ROWS),
    WrapValidator(_as_numbers),
    PlainSerializer(lambda numbers: numbers.array.tolist()),
]


class Source(InFile):
    """One number a round, from a file or as listed."""

    file: str | None = Field(None, description="A CSV, xlsx or Parquet file")
    columns: tuple[str, ...] = Field((), description="The headers of the columns to add up")
    column_from: str | None = Field(
        None,
        description="In place of `columns`: a column of the table of traders, in which each "
        "trader names its own column of this file",
    )
    time: tuple[str, ...] | None = Field(
        None,
        description='The column or columns of time stamps. By default they are found; "" for none. '
        "With values, the time of each",
    )
    timezone: Zone | None = Field(
        None, description="The time zone of time stamps that do not state their own"
    )
    day_first: bool | None = Field(
        None, description="Whether 01/02/2024 is in February, where the dates leave it in doubt"
    )
    repeat: bool = Field(False, description="A short file with no dates starts over at its end")
    hold: bool = Field(
        False,
        description="Each row of a short file with no dates lasts for several rounds. With dates, "
        "a gap keeps the last value before it",
    )
    scale: Price = Field(1.0, description="Every number is multiplied by this")
    offset: Price = Field(0.0, description="This is added to every number, after `scale`")
    values: _Listed = Field(
        default_factory=lambda: Numbers([]),  # type: ignore[arg-type]
        description="The numbers themselves, in place of a file. They start over at their end",
    )

    @property
    def numbers(self) -> Numbers:
        return self.values  # type: ignore[return-value]

    @field_validator("columns", "time", mode="before")
    @classmethod
    def _as_headers(cls, columns: Any) -> Any:
        if columns is None or columns == "":
            return None if columns is None else ()
        given = columns if isinstance(columns, list | tuple) else [columns]
        return [str(each) if isinstance(each, int | date) else each for each in given]

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        sources = bool(self.values) + bool(self.file) + bool(getattr(self, "formula", None))
        if sources != 1 or bool(self.file) != bool(self.columns) + bool(self.column_from):
            raise ValueError(
                'needs file = "..." with columns = ["..."] or column_from = "..."; or else '
                'values = [...]; or else formula = "...", with any files among its inputs'
            )
        if len(set(self.columns)) < len(self.columns):
            raise ValueError("lists a column twice")
        if self.values and self.time and len(self.time) != len(self.values):
            raise ValueError("must have one time for each of its values")
        if self.repeat and self.hold:
            raise ValueError("takes repeat or hold, not both")
        return self


Input = Annotated[Annotated[Price, Tag("<one>")] | Annotated[Source, Tag("<Series>")], _FORM]


class Series(Source):
    """One number a round, starting over at the end. Once loaded, it has only its `values`."""

    formula: str | None = Field(
        None, description="Arithmetic over the inputs and the columns of the entry's own table"
    )
    inputs: dict[str, Input] = Field(
        {}, description="The numbers and series that the formula names, as in inputs.gas = {...}"
    )

    @field_validator("formula")
    @classmethod
    def _is_arithmetic(cls, formula: str | None) -> str | None:
        if formula is not None:
            parsed(formula)
        return formula

    @model_validator(mode="after")
    def _uses_its_inputs(self) -> Self:
        for name in self.inputs.keys() - set(parsed(self.formula).names if self.formula else ()):
            raise ValueError(f'has the input "{name}", which no formula names')
        return self

    def __hash__(self) -> int:
        return hash((self.values, self.file, self.formula))


def _not_negative(series: Series) -> Series:
    if (least := series.numbers.lowest) < 0:
        round = series.numbers.array.argmin() + 1
        raise ValueError(f"must be at least 0, but is {least:g} in round {round}")
    return series


VaryingPrice = Annotated[Annotated[Price, Tag("<one>")] | Annotated[Series, Tag("<Series>")], _FORM]
VaryingAmount = Annotated[
    Annotated[Amount, Tag("<one>")]
    | Annotated[Series, AfterValidator(_not_negative), Tag("<Series>")],
    _FORM,
]


def _tables_among(values: Iterable[Any]) -> Iterator[Parameters]:
    for own in values:
        if type(own) is tuple:
            yield from _tables_among(own)
        elif type(own) not in SCALARS and isinstance(own, Parameters):
            yield own


def lengths_in(entries: Iterable[Mapping[str, Any]]) -> set[int]:
    """Of the series among these keys, and in the tables and lists among them."""
    tables = [own for keys in entries for own in _tables_among(keys.values())]
    within = [vars(own) for own in tables if not isinstance(own, Series)]
    lengths = {len(own.values) for own in tables if isinstance(own, Series)}
    return lengths | lengths_in(within) if within else lengths


def as_document(keys: Parameters, without: Iterable[str] = ()) -> dict[str, Any]:
    """As plain data, but that a series keeps its Numbers, which may be many."""
    if isinstance(keys, Series):
        return {"values": keys.values}
    model, given = type(keys), vars(keys).items()
    tables = {key: as_plain(own) for key, own in given if any(_tables_among([own]))}
    found = keys.model_dump(mode="json", exclude_none=True, exclude={*without, *tables}) | tables
    return {own.alias or key: found[key] for key, own in model.model_fields.items() if key in found}


def as_plain(value: Any) -> Any:
    """The same, for the value of any key."""
    if isinstance(value, tuple):
        return [as_plain(own) for own in value]
    return as_document(value) if isinstance(value, Parameters) else value


def with_tables_changed(document: Any, change: Callable[[dict[str, Any]], Any]) -> Any:
    """A copy in which each table is what `change` makes of it, the innermost first."""
    if isinstance(document, list):
        return [
            with_tables_changed(own, change) if isinstance(own, dict | list) else own
            for own in document
        ]
    if not isinstance(document, dict):
        return document
    return change({key: with_tables_changed(value, change) for key, value in document.items()})


def written_out(document: Any) -> Any:
    """A copy with a list in place of any Numbers."""

    def listed(table: dict[str, Any]) -> dict[str, Any]:
        numbers = table.get("values")
        return table | {"values": numbers.array.tolist()} if isinstance(numbers, Numbers) else table

    return with_tables_changed(document, listed)
