"""A key whose value changes from round to round."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Discriminator, Field, Tag, field_validator, model_validator

from acesim.core import limits
from acesim.core.in_file import InFile
from acesim.core.parameters import Amount, Price


class Series(InFile):
    """One number a round, starting over at the end. Once loaded, it has only its `values`."""

    file: str | None = Field(None, description="A CSV or xlsx file with a row for each round")
    columns: tuple[str, ...] = Field((), description="The headers of the columns to add up")
    scale: Price = Field(1.0, description="The sum is multiplied by this, such as a heat rate")
    offset: Price = Field(0.0, description="And then this is added")
    values: tuple[Price, ...] = Field(
        (), max_length=limits.SERIES_ROWS, description="The numbers themselves, in place of a file"
    )

    @field_validator("columns", mode="before")
    @classmethod
    def _as_headers(cls, columns: Any) -> Any:
        given = columns if isinstance(columns, list | tuple) else [columns]
        return [str(each) if type(each) is int else each for each in given]

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.values) == bool(self.file) or bool(self.file) != bool(self.columns):
            raise ValueError('needs file = "..." and columns = ["..."], or else values = [...]')
        if len(set(self.columns)) < len(self.columns):
            raise ValueError("lists a column twice")
        return self


def _form_of(value: Any) -> str:
    return "<Series>" if isinstance(value, dict | Series) else "<one>"


def _not_negative(series: Series) -> Series:
    if (least := min(series.values, default=0.0)) < 0:
        raise ValueError(
            f"must be at least 0, but is {least:g} in round {series.values.index(least) + 1}"
        )
    return series


_FORM = Discriminator(_form_of)
VaryingPrice = Annotated[Annotated[Price, Tag("<one>")] | Annotated[Series, Tag("<Series>")], _FORM]
VaryingAmount = Annotated[
    Annotated[Amount, Tag("<one>")]
    | Annotated[Series, AfterValidator(_not_negative), Tag("<Series>")],
    _FORM,
]


def lengths_in(entries: Iterable[Mapping[str, Any]]) -> set[int]:
    """Of the series among these keys."""
    return {len(own.values) for keys in entries for own in keys.values() if isinstance(own, Series)}
