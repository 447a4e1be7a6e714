"""oTree's wide export, with a row for each participant and columns for each app and round."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from acesim.base.errors import InputError, listing, suggestion
from acesim.tables.columns import Column, plain
from acesim.tables.grid import Reading
from acesim.tables.table import Row, Table

OF_A_ROUND = re.compile(r"(\w+)\.(\d{1,6})\.((?:player|group|subsession)\..+)", re.IGNORECASE)
ROUND, GROUP, SESSION = "subsession.round_number", "group.id_in_subsession", "session.code"
BUILT_IN = ("player.id_in_group", "player.role", "player.payoff", GROUP, ROUND)

Rounds = dict[int, dict[str, str]]
"""For each round of an app, the header of each field, such as "player.payoff"."""


class Origin(NamedTuple):
    """Where one participant's round is in the file."""

    row: int
    round: int
    headers: Mapping[str, str]


class Long(NamedTuple):
    rows: list[Row]  # each is numbered by the position of its origin
    origins: list[Origin]
    notes: list[str]


@dataclass(frozen=True)
class Wide:
    headers: list[str]  # of the participant and the session
    apps: dict[str, Rounds]

    def field_for(self, header: str) -> str:
        """A user may write decision, player.decision, or the whole header of any round."""
        found = OF_A_ROUND.fullmatch(header)
        known = {plain(own): own for own in (*self.headers, *self._fields(self.apps))}
        spellings = (found[3] if found else header, f"player.{header}", f"group.{header}")
        return next((known[plain(own)] for own in spellings if plain(own) in known), header)

    def app_for(self, wanted: str | None, actions: Collection[str], how_to_name: str) -> str:
        """An app without the choice, such as a consent form or a survey, is not in question."""
        apps = [app for app in self.apps if wanted is None or plain(app) == plain(wanted)]
        if not apps:
            raise InputError(f'has no app "{wanted}"; {suggestion(wanted or "", self.apps)}')
        sought = set(map(plain, actions))
        played = [app for app in apps if sought & set(map(plain, self._fields([app])))]
        if len(played) > 1:
            raise InputError(
                f"has choices in several apps: {listing(played)}. Choose one with --app NAME "
                "(in Python, app=NAME)"
            )
        if not played:
            longest = sorted(apps, key=lambda app: -len(self.apps[app]))
            own = (field for field in self._fields(longest) if field not in BUILT_IN)
            raise InputError(
                f'has no column "{next(iter(actions), "action")}"; name the choice with '
                f"{how_to_name}. Its fields are: {listing(own)}"
            )
        return played[0]

    def long(
        self,
        app: str,
        columns: Mapping[str, Column],
        actions: Collection[str],
        opened: Callable[[Mapping[str, Column]], Table],
    ) -> Long:
        """A row for each participant and round, as in oTree's export of one app."""
        rounds = {
            number: {key: own[found] for key in columns if (found := _among(key, own))}
            for number, own in sorted(self.apps[app].items())
        }
        of_rounds = {key for own in rounds.values() for key in own}
        fixed = {key: column for key, column in columns.items() if key not in of_rounds}
        wanted = {
            header: columns[key]._replace(header=header)
            for own in rounds.values()
            for key, header in own.items()
        }
        table = opened(fixed | wanted)
        histories = []
        for row in table.records():
            shared = {key: row.values[key] for key in fixed if key in row.values}
            history = []
            for number, own in rounds.items():
                cells = {key: row.values[at] for key, at in own.items() if at in row.values}
                if cells:  # else the participant's session did not have this app or round
                    cells.setdefault(ROUND, float(number))
                    history.append(_Round(Origin(row.number, number, own), shared | cells))
            histories.append(history)
        played = _played(histories, actions)
        if not played:
            raise InputError(f'has no choices in the app "{app}"')
        notes = list(table.notes)
        if unplayed := sum(map(len, histories)) - len(played):
            notes.append(f"has {unplayed:,} participants' round(s) that were not played; left out")
        rows = [Row(position, own.cells) for position, own in enumerate(played)]
        return Long(rows, [own.origin for own in played], notes)

    def _fields(self, apps: Iterable[str]) -> list[str]:
        fields = (field for app in apps for own in self.apps[app].values() for field in own)
        return list(dict.fromkeys(fields))


class _Round(NamedTuple):
    origin: Origin
    cells: dict[str, str | float]

    @property
    def group(self) -> tuple[str | float | None, ...]:
        return self.cells.get(SESSION), self.origin.round, self.cells.get(GROUP)


def wide_export(ways: Sequence[Reading]) -> Wide | None:
    for line in (line for way in ways for line in way.head if "participant.code" in line.cells):
        wide = Wide([], {})
        for header in line.cells:
            if found := OF_A_ROUND.fullmatch(header):
                rounds = wide.apps.setdefault(found[1], {})
                rounds.setdefault(int(found[2]), {})[found[3]] = header
            else:
                wide.headers.append(header)
        if wide.apps:
            return wide
    return None


def app_in(header: str) -> str | None:
    found = OF_A_ROUND.fullmatch(header)
    return found[1] if found else None


def _among(header: str, fields: Collection[str]) -> str | None:
    if header in fields:
        return header
    return next((own for own in fields if own.casefold() == header.casefold()), None)


def _played(histories: list[list[_Round]], actions: Collection[str]) -> list[_Round]:
    """oTree makes every round beforehand, for places that stay empty too.

    So a history runs from its first choice to its last. A last choice whose partner had left
    was never answered, and goes as well.
    """
    sizes = Counter(own.group for history in histories for own in history)
    kept = []
    for history in histories:
        made = [at for at, own in enumerate(history) if not own.cells.keys().isdisjoint(actions)]
        if made:
            kept.append(history[made[0] : made[-1] + 1])
    left = Counter(own.group for history in kept for own in history)
    for history in kept:
        last = history[-1]
        if GROUP in last.cells and left[last.group] < sizes[last.group]:
            history.pop()
    return [own for history in kept for own in history]
