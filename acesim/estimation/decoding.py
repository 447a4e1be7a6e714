"""Finds the action that a cell stands for: by its label, the start of its label, or its value."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from acesim.base.arrays import Floats
from acesim.base.errors import listing
from acesim.core.actions import Actions
from acesim.tables.numbers import number

# Values this close, as a share of the grid's size, are the same.
SAME = 1e-6
HOW_TO_MAP = 'map it with --action {0}=ACTION (in Python, actions={{"{0}": ACTION}})'


def value_of(cell: str) -> float | None:
    return number(cell, "," if "," in cell else ".")


def code_of(cell: Any) -> str | float:
    """What a cell is looked up by, so that 1 and 1.0 agree, and so do C and c."""
    value = value_of(str(cell))
    return str(cell).casefold() if value is None else value


def rounding_of(cells: Iterable[str]) -> float:
    """How far rounding may have moved these numbers. Whole ones are taken to be exact."""
    values = (value for cell in cells if (value := value_of(cell)) is not None)
    digits = max(
        (-int(Decimal(repr(x)).normalize().as_tuple().exponent) for x in values), default=0
    )
    return 0.5 * 10.0**-digits if digits > 0 else 0.0


def columns_for(actions: Actions) -> int:
    return len(actions.axes) or 1


class Decoder:
    """Its methods raise ValueError with what is wrong.

    `names` gives the action of a cell: of any trader's, or as in "row.1", of one trader's.
    """

    def __init__(self, names: Mapping[Any, Any], traders: Iterable[str], rounding: float) -> None:
        self._rounding, known = rounding, set(traders)
        self._names: dict[tuple[str, str | float], str] = {}
        for key, action in names.items():
            text = str(key)
            cuts = (cut for cut, sign in enumerate(text) if sign == "." and text[:cut] in known)
            cut = max(cuts, default=-1)
            self._names[text[: max(cut, 0)], code_of(text[cut + 1 :])] = str(action)

    def by_value(self, trader: str, actions: Actions, cells: Sequence[str]) -> int:
        """There is a cell for each axis."""
        if actions.labels:
            return self._labelled(trader, actions.labels, cells[0])
        if len(cells) < len(actions.axes):
            raise ValueError(f"is one number, but an action here is: {listing(actions.axes)}")
        pairs = zip(actions.axes.items(), cells, strict=False)
        places = [self._on_axis(trader, axis, values, cell) for (axis, values), cell in pairs]
        return int(np.ravel_multi_index(places, actions.shape))

    def by_position(self, trader: str, actions: Actions, cells: Sequence[str]) -> int:
        value = value_of(cells[0])
        if value is None or not value.is_integer() or not 0 <= value < len(actions):
            raise ValueError(
                f'"{cells[0]}" is no position from 0 to {len(actions) - 1}, as acesim records '
                "actions; if these are values or labels, say so with --column action=HEADER"
            )
        return int(value)

    def _meant(self, trader: str, cell: str) -> tuple[str, str]:
        """What the cell stands for, and how to speak of it."""
        code = code_of(cell)
        text = self._names.get((trader, code), self._names.get(("", code), cell))
        return text, f'"{cell}"' if text == cell else f'"{cell}", taken for "{text}",'

    def _labelled(self, trader: str, labels: Sequence[str], cell: str) -> int:
        text, shown = self._meant(trader, cell)
        code = code_of(text)
        fitting = [label for label in labels if label == text]
        fitting = fitting or [label for label in labels if code_of(label) == code]
        if isinstance(code, str):
            fitting = fitting or [label for label in labels if label.casefold().startswith(code)]
        if len(fitting) != 1:
            advice = HOW_TO_MAP.format(cell if text == cell else f"{trader}.{cell}")
            raise ValueError(
                f'{shown} is not one of the actions of "{trader}": {listing(labels)}; {advice}'
            )
        return labels.index(fitting[0])

    def _on_axis(self, trader: str, axis: str, values: Floats, cell: str) -> int:
        text, shown = self._meant(trader, cell)
        problem = (
            f'{shown} is not one of the actions of "{trader}", whose {axis} takes {len(values)} '
            f"values from {values.min():.10g} to {values.max():.10g}"
        )
        if (value := value_of(text)) is None:
            raise ValueError(f"{problem}; {HOW_TO_MAP.format(cell)}")
        gaps, same = np.abs(values - value), SAME * np.abs(values).max()
        nearest = int(gaps.argmin())
        if gaps[nearest] > same and len(set(values[gaps <= self._rounding + same])) != 1:
            raise ValueError(f"{problem}; the nearest is {values[nearest]:.10g}")
        return nearest
