"""A market's key that is a list of tables, typed out or read from a file, and changes to it."""

from collections.abc import Iterator, Mapping
from typing import Any

from acesim.base import limits
from acesim.base.errors import Fault, InputError, suggestion
from acesim.base.parameters import Parameters, declared_keys, list_keys
from acesim.cases.items import ItemIndex
from acesim.inputs.series import as_plain, lengths_in
from acesim.scenario.changes import make_change
from acesim.scenario.drafts import Draft, TableSource, table_drafts
from acesim.scenario.folder import TableFolder
from acesim.scenario.keys import Change, with_path
from acesim.scenario.varying import validated_terms

# An item's place, and in words the changes to all items and to it alone.
Version = tuple[int, str, str]


class _Read:
    """The items as given. Each version of one is checked once, for all events and cases."""

    def __init__(self, drafts: list[Draft]) -> None:
        self.drafts = drafts
        self.index = ItemIndex(draft.keys.get("name") for draft in drafts)
        self.checked: dict[Version, Parameters] = {}


class ItemList:
    """One such key under some changes. Fill in the formulas of `drafts`, and then take `items`.

    Args:
        changes: by what follows the key's own dotted path, each with the round that makes it.

    Attributes:
        drafts: those of the items that have not been checked before.
    """

    def __init__(
        self,
        place: str,
        model: type[Parameters],
        given: Any,
        changes: Mapping[str, tuple[Any, int]],
        tables: TableFolder,
    ) -> None:
        self.place, self.model, self._keys = place, model, declared_keys(model)
        of_the_file = TableSource.model_fields.keys() - self._keys.keys()
        to_file = {k: v for k, (v, _) in changes.items() if k.partition(".")[0] in of_the_file}
        if isinstance(given, list):  # unless one of its items has such a name
            names = {own.get("name") for own in given if isinstance(own.get("name"), str)}
            to_file = {k: v for k, v in to_file.items() if k.rpartition(".")[0] not in names}
        to_items = {rest: own for rest, own in changes.items() if rest not in to_file}
        self._read = read = self._as_given(given, to_file, to_items, tables)

        faults: list[Fault] = []
        wide: list[Change] = []
        narrow: dict[int, list[Change]] = {}
        for change in self._changes(to_items, read.index):
            if change.target is None:
                wide.append(change)
            elif not (reached := read.index.find(change.target)):
                faults.append(Fault(self._dotted(change), self._hint(change.target)))
            else:
                for at in reached:
                    narrow.setdefault(at, []).append(change)
        if faults:
            raise InputError(faults)
        self._wide, self._narrow, of_all = wide, narrow, repr(wide)
        self._versions = [(at, of_all, "") for at in range(len(read.drafts))]
        for at, own in narrow.items():
            self._versions[at] = at, of_all, repr(own)
        self._new = {
            own[0]: read.drafts[own[0]].copy() for own in self._versions if own not in read.checked
        }
        self.drafts = list(self._new.values())
        self._make([*wide, *{id(c): c for own in narrow.values() for c in own}.values()])

    def _as_given(
        self,
        given: Any,
        to_file: Mapping[str, Any],
        to_items: Mapping[str, tuple[Any, int]],
        tables: TableFolder,
    ) -> _Read:
        # Only the columns that changes name or replace decide what is read, and not their values.
        early = list(self._changes(to_items, None))
        reading = {(c.key, c.path, repr(c.value) * isinstance(c.value, dict | str)) for c in early}
        how = self.model, repr((to_file, sorted(reading) * isinstance(given, dict)))
        if tables.lists.get(self.place, [None])[0] is not given:
            tables.lists[self.place] = given, {}
        known: dict[Any, _Read] = tables.lists[self.place][1]
        if how in known:
            return known[how]
        entry, faults = given, list[Fault]()
        for rest, value in to_file.items():
            first, _, inner = rest.partition(".")
            entry = with_path(entry, [first, inner] if inner else [first], value)
        if isinstance(entry, list):
            drafts = [Draft(own, f"{self.place}.{at}") for at, own in enumerate(entry, 1)]
        elif "file" not in entry:
            problem = 'must be a list of tables, or name a file, as in { file = "table.csv" }'
            raise InputError([Fault(self.place, problem)])
        else:
            drafts = list(table_drafts(entry, {}, early, self.place, self.model, tables, faults))
        if len(drafts) > limits.TABLE_ROWS:
            faults.append(Fault(self.place, f"lists too many; the limit is {limits.TABLE_ROWS:,}"))
        if faults:
            raise InputError(faults)
        known[how] = _Read(drafts)
        return known[how]

    def _changes(
        self, changes: Mapping[str, tuple[Any, int]], index: ItemIndex | None
    ) -> Iterator[Change]:
        """A name may hold dots, so the target is the longest start that names an item."""
        for rest, (value, round) in changes.items():
            parts = rest.split(".")
            starts = [at for at, part in enumerate(parts) if part in self._keys]
            named = [at for at in starts if at and index and index.find(".".join(parts[:at]))]
            if not starts and isinstance(value, dict) and index and index.find(rest):
                yield Change(rest, "", (), value, round)  # a whole item
                continue
            at = named[-1] if named else starts[0] if starts else len(parts) - 1
            target = ".".join(parts[:at]) or None
            yield Change(target, parts[at], tuple(parts[at + 1 :]), value, round)

    def _make(self, changes: list[Change]) -> None:
        """Within one event, or before any, a narrower change wins."""
        for change in sorted(changes, key=lambda c: (c.round, bool(c.target), len(c.path))):
            places = self._read.index.find(change.target) if change.target else self._new
            drafts = [self._new[at] for at in places if at in self._new]
            if change.target:
                for draft in (draft for draft in drafts if draft.row):
                    draft.entry = f"{self.place}.{change.target}"
            if not change.key:
                for draft in drafts:
                    draft.keys, draft.headers = dict(change.value), {}
            elif change.key not in self._keys:
                problem = f"unknown key; {suggestion(change.key, self._keys)}"
                raise InputError([Fault(self._dotted(change), problem)])
            elif drafts and (problem := make_change(change, drafts)):
                raise InputError([Fault(self._dotted(change), problem)])

    def _dotted(self, change: Change) -> str:
        return ".".join(filter(None, (self.place, change.target, change.key, *change.path)))

    def _hint(self, target: str) -> str:
        count, names = len(self._read.drafts), self._read.index.named
        positions = f"the list's items are 1 to {count:,}" if count else "the list is empty"
        if names:
            return f"has no item {target}; {positions}, or by name: {suggestion(target, names)}"
        return f"has no item {target}; {positions}"

    def items(self, faults: list[Fault]) -> tuple[Parameters, ...] | None:
        """None if any is at fault."""
        checked, found, own = self._read.checked, list[Fault](), dict[int, Parameters]()
        for at, draft in self._new.items():
            if item := validated_terms(self.model, draft.keys, draft.place, found):
                # A series is fitted to the period of its case.
                if lengths_in([vars(item)]):
                    own[at] = item
                else:
                    checked[self._versions[at]] = item
            if len(found) > limits.FAULTS_SOUGHT:
                break
        faults += dict.fromkeys(found)
        return None if found else tuple(own.get(v[0]) or checked[v] for v in self._versions)

    def origin(self, position: str) -> Draft | None:
        """That of the item at this position, from 1."""
        at = int(position) - 1 if position.isdecimal() else -1
        if not 0 <= at < len(self._versions):
            return None
        draft = self._read.drafts[at].copy()
        for change in (*self._wide, *self._narrow.get(at, ())):
            draft.headers.pop(change.key, None)
        return draft


def take_lists(
    market: Draft,
    model: type[Parameters],
    changes: Mapping[str, Any],
    since: Mapping[str, int],
    tables: TableFolder,
    faults: list[Fault],
) -> dict[str, ItemList | None]:
    """Takes them out of the market's keys. They are by place, and None where at fault."""
    lists: dict[str, ItemList | None] = {}
    for key, item in list_keys(model).items():
        place, given = f"market.{key}", market.keys.get(key)
        own = {
            dotted.removeprefix(f"{place}."): (value, since.get(dotted, 0))
            for dotted, value in changes.items()
            if dotted.startswith(f"{place}.")
        }
        if given is None and own:
            default = declared_keys(model)[key].get_default(call_default_factory=True)
            given = as_plain(default) if isinstance(default, tuple) else []
        is_listed = isinstance(given, list) and all(isinstance(each, dict) for each in given)
        if is_listed or isinstance(given, dict):  # or else the market says what is wrong with it
            market.keys.pop(key, None)
            try:
                lists[place] = ItemList(place, item, given, own, tables)
            except InputError as error:
                lists[place] = None
                faults += error.faults
    return lists
