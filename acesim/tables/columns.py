"""The columns that are wanted of a table, and how their headers are matched."""

import difflib
import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from acesim.base.errors import InputError

NEARLY = 0.85
UNIT = re.compile(r" ?[(\[].*[)\]]$")


class Column(NamedTuple):
    header: str
    numeric: bool
    required: bool = False  # the table must have the column
    filled: bool = False  # and every row must have a value in it
    watched: bool = False  # if it is absent, a header that is nearly the same is refused


def plain(header: str) -> str:
    composed = unicodedata.normalize("NFC", header.replace('"', ""))
    return re.sub(r"[\s_-]+", " ", composed).strip().casefold()


class Headers:
    def __init__(self, written: list[str], source: str) -> None:
        self.written, self.source = written, source
        self._places: dict[str, list[int]] = {}
        for place, header in enumerate(written):
            self._places.setdefault(plain(header), []).append(place)

    def place(self, header: str) -> int | None:
        places = self._places.get(plain(header), [])
        if len(places) > 1 and plain(header):
            raise InputError(f'has two columns "{header}"; rename one', self.source)
        return places[0] if places else None

    def places(self, columns: Mapping[str, Column]) -> dict[str, int]:
        """Of the wanted columns that are there, by key."""
        found = {key: self.place(own.header) for key, own in columns.items() if own.header}
        places = {key: place for key, place in found.items() if place is not None}
        taken = set(places.values())
        spare = {
            UNIT.sub("", plain(own)): own for p, own in enumerate(self.written) if p not in taken
        }
        for key in (key for key, own in columns.items() if own.watched and key not in places):
            for like in difflib.get_close_matches(plain(columns[key].header), spare, 1, NEARLY):
                raise InputError(
                    f'has the column "{spare[like]}", but none named "{columns[key].header}". To '
                    f'read it, add columns = {{ {key} = "{spare[like]}" }}; to ignore it, '
                    f'{key} = "" there',
                    self.source,
                )
        return places
