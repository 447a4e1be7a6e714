"""The settings on the page, which are a scenario's document."""

import copy
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from acesim.base.parameters import Entry
from acesim.base.sides import SIDES, section_of, side_of
from acesim.core.variants import VARIANTS
from acesim.scenario.catalog import RULES
from acesim.scenario.folder import TableFolder
from acesim.scenario.scenario import Scenario

AXIS, VERSIONS = "version", ("A", "B")
RIVALS = "rivals"
MOST_TRADERS_SPLIT = 12

Path = tuple[str, ...]
Table = dict[str, Any]


@dataclass(frozen=True)
class Setup:
    """One case of a scenario, as edited. It may be invalid.

    Attributes:
        keys: the case's document, with each side's entries by name. `keys["rivals"]` holds version
            B's rule tables, which count only `side_by_side`.
        tried: rule tables that were put aside, by section, name and type. Each comes with the
            case's own table of the time.
    """

    source: Scenario
    case: int
    keys: Table
    side_by_side: bool = False
    tried: Mapping[tuple[str, str, str], tuple[Table, Table]] = field(default_factory=dict)

    @classmethod
    def of(cls, source: Scenario, case: int | None = None) -> "Setup":
        """By default the first case with learners. A downloaded comparison opens side by side."""
        learning = (own for own in source.cases if any(r.type.learns for r in own.rules.values()))
        case = next(learning, source.cases[0]).number if case is None else case
        if is_a_comparison(source):
            return cls(source, 0, keys_of(source) | {RIVALS: keys_of(source, 1)["rules"]}, True)
        return cls(source, case, keys_of(source, case) | {RIVALS: {}})

    def entries(self) -> Iterator[tuple[str, str, Table]]:
        """Each unit's side, name and keys."""
        for side in SIDES:
            yield from ((side, name, keys) for name, keys in self.keys.get(side, {}).items())

    def model_of(self, side: str) -> type[Entry]:
        return self.source.cases[self.case].market_type.sides[side_of(side)]

    def with_side_by_side(self, wanted: bool) -> "Setup":
        """At first the rival of modified Roth-Erev is the original, and of other learners, that."""
        tables = self.keys["rules"]
        rivals = dict(tables)
        for name in [n for n in tables if RULES[tables[n]["type"]].learns] or list(tables)[-1:]:
            modified = tables[name]["type"] == "modified-roth-erev"
            rivals[name] = _retyped(tables[name], "roth-erev" if modified else "modified-roth-erev")
        keys = self.keys | {RIVALS: rivals | self.keys[RIVALS]} if wanted else self.keys
        return replace(self, keys=keys, side_by_side=wanted)

    def with_value(self, path: Path, value: Any) -> "Setup":
        """None stands for the default."""
        return replace(self, keys=with_inner(self.keys, path, value))

    def with_item(self, key: str, place: int, path: Path, value: Any) -> "Setup":
        """The same within one of the market's tables that a key lists."""
        items = list(self.keys["market"][key])
        items[place] = with_inner(items[place], path, value)
        return self.with_value(("market", key), items)

    def with_rule(self, section: str, name: str, kind: str) -> "Setup":
        tried = self._put_aside(section)
        _, table = tried.get((section, name, kind), ({}, _retyped(self.keys[section][name], kind)))
        return replace(self.with_value((section, name), table), tried=tried)

    def _put_aside(self, section: str) -> dict[tuple[str, str, str], tuple[Table, Table]]:
        own = keys_of(self.source, self.case)["rules"]
        tables = ((name, self.keys[section][name]) for name in self.rules_in_use())
        return {**self.tried, **{(section, n, t["type"]): (own.get(n, {}), t) for n, t in tables}}

    def with_case(self, case: int) -> "Setup":
        """Edits are kept, but for those to the very keys in which the two cases differ."""
        old, new = keys_of(self.source, self.case), keys_of(self.source, case)
        keys, tried = copy.deepcopy(_merged(old, self.keys, new)), self._put_aside("rules")
        keys["rules"] = dict(self.keys["rules"])
        differing = {name for name, own in new["rules"].items() if old["rules"].get(name) != own}
        for name in differing:
            table = new["rules"][name]
            then, edited = tried.get(("rules", name, table["type"]), (table, table))
            keys["rules"][name] = _merged(then, edited, table)
        changed = replace(self, case=case, keys=keys, tried=tried)
        for side, name, entry in changed.entries():
            # A trader that was added follows the last of its side.
            rule = new[side].get(name, next(reversed(new[side].values()), entry))["rule"]
            entry["rule"] = rule if rule in differing else entry["rule"]
        return changed.with_side_by_side(self.side_by_side)

    def rules_in_use(self) -> list[str]:
        return list(dict.fromkeys(entry["rule"] for *_, entry in self.entries()))

    def users_of(self, rule: str) -> dict[str, list[str]]:
        """The names of the units that use a rule table, by side."""
        users: dict[str, list[str]] = {}
        for side, name, entry in self.entries():
            if entry["rule"] == rule:
                users.setdefault(side, []).append(name)
        return users

    def traders_of(self, rule: str) -> dict[str, list[str]]:
        """The same, by trader."""
        traders: dict[str, list[str]] = {}
        for _, name, entry in self.entries():
            if entry["rule"] == rule:
                traders.setdefault(str(entry.get("owner", name)), []).append(name)
        return traders

    def parts_of(self, rule: str) -> dict[str, list[str]]:
        """How a group would split: by side, or a small one of one side by trader."""
        users, traders = self.users_of(rule), self.traders_of(rule)
        return traders if len(users) == 1 and len(traders) <= MOST_TRADERS_SPLIT else users

    def split(self, rule: str) -> "Setup":
        changed = replace(self, keys=copy.deepcopy(self.keys))
        tables = [own for own in (changed.keys["rules"], changed.keys[RIVALS]) if rule in own]
        shared, moved = [own.pop(rule) for own in tables], dict[str, str]()
        for part, units in self.parts_of(rule).items():
            while part in changed.keys["rules"]:
                part += "'"
            for own, table in zip(tables, shared, strict=True):
                own[part] = dict(table)
            moved |= dict.fromkeys(units, part)
        for _, name, entry in changed.entries():
            entry["rule"] = moved.get(name, entry["rule"])
        return changed

    def _true_name(self, name: str, rule: str) -> str:
        """An entry that is named after a rule must not keep that name under another."""
        sections = ("rules", RIVALS)[: 1 + self.side_by_side]
        first, *other = dict.fromkeys(self.keys[section][rule]["type"] for section in sections)
        return first + "".join(f" (B: {own})" for own in other) if name in RULES.names() else name

    def document(self) -> Table:
        """Side by side, it sweeps the two versions."""
        document = {"description": self.source.description, "runs": self.source.runs, **self.keys}
        used, rivals = self.rules_in_use(), document.pop(RIVALS)
        document["rules"] = rules = {name: document["rules"][name] for name in used}
        document |= {side: [] for side in SIDES if side in document}
        taken = {name for _, name, _ in self.entries()}
        by_rule = (variant := self.source.cases[0].market_type.variant) and variant.named_by_rule
        for side, name, entry in self.entries():
            if by_rule and (true := self._true_name(name, entry["rule"])) != name:
                taken.add(name := unused(true, taken, " ({})"))
            document[side].append({"name": name, **entry})
        document = {key: own for key, own in document.items() if own or key not in SIDES}
        if events := [own for own in map(self._for_those_present, self.keys["events"]) if own]:
            document["events"] = events
        else:
            del document["events"]
        if self.side_by_side:
            versions = zip(VERSIONS, (rules, {name: rivals[name] for name in used}), strict=True)
            document["sweep"] = {AXIS: {name: {"rules": tables} for name, tables in versions}}
            # A bundle adds to these tables, so they must hold no key that only one version has.
            document["rules"] = {name: {"type": own["type"]} for name, own in rules.items()}
        return document

    def _for_those_present(self, event: Table) -> Table:
        def is_kept(key: str) -> bool:
            side, _, rest = key.partition(".")
            return side not in SIDES or rest.rpartition(".")[0] in self.keys[side]

        kept = {key: value for key, value in event.items() if is_kept(key)}
        return kept if len(kept) > 1 else {}

    def scenario(self) -> Scenario:
        """Raises InputError if it is invalid."""
        return scenario_of(self.document(), self.source.name)


def scenario_of(document: Table, name: str) -> Scenario:
    """It can read no file: whoever reaches the page need not be the user who serves it."""
    return Scenario.from_document(document, name, TableFolder({}))


def keys_of(source: Scenario, case: int = 0) -> Table:
    keys = {"events": [], **source.cases[case].document()}
    sides = map(section_of, source.cases[case].market_type.sides)
    return keys | {side: {e.pop("name"): e for e in keys.get(side, ())} for side in sides}


def is_a_comparison(source: Scenario) -> bool:
    if [case.labels for case in source.cases] != [{AXIS: name} for name in VERSIONS]:
        return False
    return keys_of(source, 0) | {"rules": {}} == keys_of(source, 1) | {"rules": {}}


def unused(name: str, taken: Any, numbered: str = "-{}") -> str:
    """The name itself if it is free, or else with the first number from 2 that is."""
    names = itertools.chain([name], (name + numbered.format(n) for n in itertools.count(2)))
    return next(own for own in names if own not in taken)


def _retyped(table: Table, kind: str) -> Table:
    """Keys carry over between rules of one family, as from one Roth-Erev rule to the other."""
    old, new = RULES[table["type"]], RULES[kind]
    related = issubclass(old, new) or issubclass(new, old)
    kept = {k: v for k, v in table.items() if related and k in new.Parameters.model_fields}
    return {"type": kind, **kept}


def with_inner(table: Table, path: Path, value: Any) -> Table:
    key, rest = path[0], path[1:]
    if rest:
        inner = table.get(key)
        value = with_inner(inner if isinstance(inner, dict) else {}, rest, value) or None
    changed = {**table, key: {} if key in VARIANTS and value is None else value}
    return {name: own for name, own in changed.items() if own is not None}


def _merged(old: Any, edited: Any, new: Any) -> Any:
    """`edited` was made from `old`. This is the same made from `new`. None is a missing key."""
    if new == old:
        return edited
    all_three = (old, edited, new)
    if not all(
        isinstance(own, dict) and own.get("type") == new.get("type") for own in all_three[::-1]
    ):
        return new
    found = {key: _merged(*(own.get(key) for own in all_three)) for key in {**new, **edited}}
    return {key: own for key, own in found.items() if own is not None}
