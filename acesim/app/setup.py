"""The settings on the page, which are a scenario's document."""

import copy
from dataclasses import dataclass, replace
from typing import Any

import tomli_w

from acesim.core.variants import VARIANTS
from acesim.inputs.series import written_out
from acesim.scenario.catalog import RULES
from acesim.scenario.scenario import Scenario
from acesim.scenario.settings import SIDES

AXIS, VERSIONS = "version", ("A", "B")
RIVALS = "rivals"
MOST_TRADERS_SPLIT = 6

Path = tuple[str, ...]


@dataclass(frozen=True)
class Setup:
    """One case of a scenario, as edited. It may be invalid.

    `keys` is the case's document. Side by side, `keys["rivals"]` holds version B's rule tables.
    """

    source: Scenario
    case: int
    keys: dict[str, Any]

    @classmethod
    def of(cls, source: Scenario, case: int = 0) -> "Setup":
        return cls(source, case, source.cases[case].document())

    @property
    def side_by_side(self) -> bool:
        return RIVALS in self.keys

    def with_side_by_side(self, wanted: bool) -> "Setup":
        """At first the rival of modified Roth-Erev is the original, and of other learners, that."""
        keys = {key: value for key, value in self.keys.items() if key != RIVALS}
        if wanted:
            tables = keys["rules"]
            learning = [name for name in tables if RULES[tables[name]["type"]].learns] or tables
            keys[RIVALS] = copy.deepcopy(tables)
            for name in learning:
                modified = tables[name]["type"] == "modified-roth-erev"
                rival = "roth-erev" if modified else "modified-roth-erev"
                keys[RIVALS][name] = _retyped(tables[name], rival)
        return replace(self, keys=keys)

    def with_value(self, path: Path, value: Any) -> "Setup":
        """None stands for the default."""
        return replace(self, keys=_changed(self.keys, path, value))

    def with_rule(self, section: str, name: str, kind: str) -> "Setup":
        return self.with_value((section, name), _retyped(self.keys[section][name], kind))

    def users_of(self, rule: str) -> dict[str, list[str]]:
        """The names of the traders that use a rule table, by side."""
        users = {s: [e["name"] for e in self.keys.get(s, ()) if e["rule"] == rule] for s in SIDES}
        return {side: names for side, names in users.items() if names}

    def parts_of(self, rule: str) -> dict[str, list[str]]:
        """How a group would split: by side, or a small one of one side by trader."""
        users = self.users_of(rule)
        traders: dict[str, list[str]] = {}
        for entry in self.keys[next(iter(users))]:
            if entry["rule"] == rule:
                traders.setdefault(entry.get("owner", entry["name"]), []).append(entry["name"])
        return traders if len(users) == 1 and len(traders) <= MOST_TRADERS_SPLIT else users

    def split(self, rule: str) -> "Setup":
        keys = copy.deepcopy(self.keys)
        tables = [keys[section] for section in ("rules", RIVALS) if section in keys]
        shared = [own.pop(rule) for own in tables]
        for part, traders in self.parts_of(rule).items():
            while part in keys["rules"]:
                part += "'"
            for own, table in zip(tables, shared, strict=True):
                own[part] = dict(table)
            moving = set(traders)
            for entry in (entry for side in SIDES for entry in keys.get(side, ())):
                entry["rule"] = part if entry["name"] in moving else entry["rule"]
        return replace(self, keys=keys)

    def scenario(self) -> Scenario:
        """Side by side, it has a case for each version. Raises InputError if it is invalid."""
        document = {"description": self.source.description, "runs": self.source.runs, **self.keys}
        if self.side_by_side:
            versions = zip(VERSIONS, (document["rules"], document.pop(RIVALS)), strict=True)
            document["sweep"] = {AXIS: {name: {"rules": tables} for name, tables in versions}}
            # A bundle adds to these tables, so they must hold no key that only one version has.
            document["rules"] = {name: {"type": t["type"]} for name, t in document["rules"].items()}
        scenario = Scenario(**document)
        scenario.name = self.source.name
        return scenario


def scenario_file(scenario: Scenario, rounds_played: int) -> str:
    """TOML whose run 0 is what the page has shown, up to the round that it has reached."""
    document = {key: value for key, value in scenario.document.items() if value not in ("", [])}
    if rounds_played:
        del document["record_every"]
        window = min(document["average_last"], rounds_played)
        variant = scenario.cases[0].market_type.variant
        window = rounds_played if variant and variant.measures_all_rounds else window
        document |= {"rounds": rounds_played, "average_last": window}
        document["planned_rounds"] = scenario.cases[0].planned_rounds
    return "# Saved from `acesim viz`, which showed run 0.\n" + tomli_w.dumps(written_out(document))


def _retyped(table: dict[str, Any], kind: str) -> dict[str, Any]:
    """Keys carry over between rules of one family, as from one Roth-Erev rule to the other."""
    old, new = RULES[table["type"]], RULES[kind]
    related = issubclass(old, new) or issubclass(new, old)
    kept = {k: v for k, v in table.items() if related and k in new.Parameters.model_fields}
    return {"type": kind, **kept}


def _changed(table: dict[str, Any], path: Path, value: Any) -> dict[str, Any]:
    key, rest = path[0], path[1:]
    if rest:
        inner = table.get(key)
        value = _changed(inner if isinstance(inner, dict) else {}, rest, value) or None
    changed = {**table, key: {} if key in VARIANTS and value is None else value}
    return {name: own for name, own in changed.items() if own is not None}
