"""Makes a sweep's, an override's or an event's changes to the drafts that they name."""

from collections.abc import Sequence
from typing import Any

from acesim.base.errors import Fault, suggestion
from acesim.base.parameters import Entry
from acesim.scenario.drafts import Draft, TableSource
from acesim.scenario.keys import Change

# Within one event, or before any, a narrower change wins.
SIDE, TABLE, OWNER, UNIT = range(4)


def _plain(owner: Any) -> Any:
    return " ".join(owner.split()).casefold() if isinstance(owner, str) else None


class _Index:
    """Finds drafts by the name of a unit or an entry, or else of an owner."""

    def __init__(self, drafts: list[Draft]) -> None:
        self._drafts = drafts
        self._named: dict[str, tuple[int, list[Draft]]] = {}
        self.by_owner: dict[str, list[Draft]] = {}
        self.spellings: dict[str, str] = {}
        for draft in drafts:
            if isinstance(name := draft.entry_name, str):
                self._named.setdefault(name, (TABLE if draft.row else UNIT, []))[1].append(draft)
        for draft in drafts:
            if draft.row and isinstance(name := draft.keys.get("name"), str):
                self._named.setdefault(name, (UNIT, [draft]))
        self.note_owners()

    def note_owners(self) -> None:
        """An owner that has sold all its units still names them."""
        owned: dict[str, list[Draft]] = {}
        for draft in self._drafts:
            if type(draft.keys.get("owner")) is int:  # such as the number of a region
                draft.keys["owner"] = str(draft.keys["owner"])
            if owner := _plain(draft.keys.get("owner")):
                draft.keys["owner"] = self.spellings.setdefault(owner, draft.keys["owner"])
                owned.setdefault(owner, []).append(draft)
            elif owner == "":
                draft.keys["owner"] = None
        self.by_owner |= owned

    def reach(self, target: str | None) -> tuple[int, list[Draft]]:
        if target is None:
            return SIDE, self._drafts
        return self._named.get(target) or (OWNER, self.by_owner.get(_plain(target), []))

    def hint(self, target: str) -> str:
        names = [*self._named, *self.spellings.values()]
        return suggestion(target, names) if names else 'give the entry one, with name = "..."'


def make_changes(
    section: str,
    drafts: list[Draft],
    changes: Sequence[Change],
    model: type[Entry],
    faults: list[Fault],
) -> None:
    """A change wins over a table's cell. Owners change first, so that the new ones can be named."""
    index = _Index(drafts)
    before = {owner: own[:] for owner, own in index.by_owner.items()}
    for of_owners in (True, False):
        own = [change for change in changes if (change.key == "owner") == of_owners]
        for change in sorted(own, key=lambda c: (c.round, index.reach(c.target)[0])):
            place = ".".join(filter(None, (section, change.target, change.key, *change.path)))
            width, reached = index.reach(change.target)
            if not drafts:
                faults.append(Fault(place, f"matches nothing, since there is no [[{section}]]"))
            elif not reached:
                problem = f"matches no entry's name; {index.hint(change.target or '')}"
                faults.append(Fault(place, problem))
            elif problem := _make(change, width, reached):
                faults.append(Fault(place, problem))
        index.note_owners()
    for owner, old in before.items():
        _follow_the_buyer(old, index.by_owner[owner], owner, model)


def _make(change: Change, width: int, drafts: list[Draft]) -> str:
    """Returns what is wrong, if anything is."""
    if change.key in TableSource.model_fields:  # it was made when the tables were read
        is_of_a_table = width < OWNER and any(draft.row for draft in drafts)
        return "" if is_of_a_table else "matches no entry that reads a file"
    if change.key == "name" and width < OWNER:
        drafts = [draft for draft in drafts if not draft.row]
    return make_change(change, drafts)


def make_change(change: Change, drafts: list[Draft]) -> str:
    """To all these drafts. Returns what is wrong, if anything is."""
    if len(change.path) > 1 and change.path[0] == "inputs":
        formulas = ((d, d.keys.get(change.key)) for d in drafts)
        drafts = [d for d, own in formulas if change.is_an_input_of(own)]
        if not drafts:
            return f'matches no formula that names "{change.path[1]}"'
    made: dict[int, tuple[Any, Any]] = {}  # so that rows which shared a value still do
    for draft in drafts:
        old = draft.keys.get(change.key)
        if id(old) not in made:
            made[id(old)] = old, change.applied_to(old)
        draft.keys[change.key] = made[id(old)][1]
        draft.headers.pop(change.key, None)
        draft.headers.pop(".".join((change.key, *change.path[:1])), None)
    return ""


def _follow_the_buyer(old: list[Draft], new: list[Draft], owner: str, model: type[Entry]) -> None:
    """Units that an owner has bought take its rule and its choices."""
    kept = [draft for draft in old if _plain(draft.keys.get("owner")) == owner]
    held = set(map(id, old))
    for key in model.of_the_owner if kept and len(new) > len(kept) else ():
        given = next((d.keys[key] for d in kept if d.keys.get(key) is not None), None)
        for draft in (draft for draft in new if id(draft) not in held):
            draft.keys.pop(key, None)
            draft.keys |= {} if given is None else {key: given}
