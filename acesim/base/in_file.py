"""The keys that say how to read any table."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, Tag

from acesim.base.parameters import ONE_OR_LIST, Parameters


class _Hashable(dict[str, Any]):
    """A table is read once for each way of reading it, so that way is a key."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


def _codec(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(
            'is no known encoding; give one such as "utf-8", "windows-1251" or "shift-jis"'
        ) from None
    return name


def _cell(value: Any) -> Any:
    value = value.item() if hasattr(value, "item") else value  # one of NumPy's
    if not isinstance(value, str | int | float):
        raise ValueError("must be text or a number")
    return value


_Cell = Annotated[Any, BeforeValidator(_cell)]
_Cells = Annotated[
    Annotated[_Cell, Tag("<one>")]
    | Annotated[tuple[_Cell, ...], Field(min_length=1), Tag("<list>")],
    ONE_OR_LIST,
]


class InFile(Parameters):
    sheet: str | None = Field(
        None, description="The sheet of a workbook to read, where several have the columns"
    )
    decimal: Literal[".", ","] | None = Field(
        None, description="The decimal mark, where the table's numbers leave it in doubt"
    )
    encoding: Annotated[str, AfterValidator(_codec)] | None = Field(
        None, description='The encoding of a text file that is not Unicode, such as "windows-1251"'
    )
    only: Annotated[dict[str, _Cells], AfterValidator(_Hashable)] | None = Field(
        None, description="The rows to read: for each header, a value or a list of values"
    )
