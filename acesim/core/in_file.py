"""The keys that say how to read any table."""

from typing import Literal

from pydantic import Field

from acesim.core.parameters import Parameters


class InFile(Parameters):
    sheet: str | None = Field(None, description="Of a workbook, where several have the columns")
    decimal: Literal[".", ","] | None = Field(
        None, description="The decimal mark, where the table's numbers leave it in doubt"
    )
