"""Tells a market's own faults by the file, row and column that a unit or an item came from."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from acesim.base.errors import Fault, InputError
from acesim.scenario.drafts import Draft
from acesim.scenario.lists import ItemList


@dataclass
class Origins:
    """`units` are by their dotted place, such as "sellers.coal", and so are `lists`."""

    units: dict[str, Draft] = field(default_factory=dict)
    lists: Mapping[str, ItemList] = field(default_factory=dict)

    @contextmanager
    def told(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            faults = (Fault(self._place(place), problem) for place, problem in error.faults)
            raise InputError(dict.fromkeys(faults), error.source) from None

    def _place(self, place: str) -> str:
        parts = place.split(".")
        for end in range(len(parts), 1, -1):  # since a name may hold dots
            draft, key = self._draft(parts[:end]), ".".join(parts[end:])
            if draft and draft.row:
                return draft.place(key) if key in draft.headers else f"{draft.row}, {place}"
            if draft:
                break
        return place

    def _draft(self, parts: list[str]) -> Draft | None:
        if (items := self.lists.get(".".join(parts[:-1]))) is not None:
            return items.origin(parts[-1])
        return self.units.get(".".join(parts))
