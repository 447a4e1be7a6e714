"""A paper's account of its methods, written from the record of what was run."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any

from acesim.analysis.as_text import figure, in_a_row
from acesim.analysis.manifest import STORED, Manifest
from acesim.analysis.sources import MARKET, RULE, description_of
from acesim.base.sides import SIDES, one_of, side_of
from acesim.base.words import key_in_words, lowered
from acesim.core.market import Market
from acesim.core.variants import VARIANTS
from acesim.inputs.calendar import Step, step_of
from acesim.report.markup import latex_text, markdown_text

VALUES_LISTED = 5
# Every market has these keys. They are told only where they depart from these values.
USUAL = {key: field.default for key, field in Market.Parameters.model_fields.items()}

Entry = Mapping[str, Any]
NO_KEYS: Entry = {}


@dataclass(frozen=True)
class Methods:
    """The `paragraphs` of a methods section, and the `references` that they cite."""

    paragraphs: list[str]
    references: list[str]

    def __str__(self) -> str:
        return "\n\n".join([*self.paragraphs, *self.references])

    def markdown(self) -> str:
        """With the references as a list."""
        works = "\n".join(f"- {markdown_text(own)}" for own in self.references)
        return "\n\n".join([*map(markdown_text, self.paragraphs), works]).strip() + "\n"

    def latex(self) -> str:
        """With the references as a list."""
        works = "".join(f"\\item {latex_text(own)}\n" for own in self.references)
        works = works and f"\\begin{{itemize}}\n{works}\\end{{itemize}}"
        return "\n\n".join([*map(latex_text, self.paragraphs), works]).strip() + "\n"


def methods_of(manifest: Manifest) -> Methods:
    cases = manifest["cases"]
    cited: dict[str, None] = {}

    def named(kind: str, name: str) -> tuple[str, Entry]:
        """With its sources; and its description."""
        own = description_of(manifest, kind, name)
        cited.update(dict.fromkeys(own["citations"]))
        sources = "; ".join(map(_author_and_year, own["citations"]))
        return f"{name} {kind}" + f" ({sources})" * bool(sources), own

    market = []
    for name, tables in _by_type(own["scenario"]["market"] for own in cases).items():
        words, about = named(MARKET, name)
        keys = _keys([{k: [v] for k, v in own.items() if _is_told(k, v)} for own in tables], USUAL)
        keys += _how(about["defaults"], tables)
        market.append(f"We simulated the {words}" + f", with {'; '.join(keys)}" * bool(keys) + ".")
    rules = []
    for (name, kind), uses in _uses(cases).items():
        words, about = named(RULE, kind)
        tables = [own["scenario"]["rules"][name] for own in uses]
        told = [own.get("worked_out", {}).get(name) for own in uses]
        values = [
            {k: [v] for k, v in t.items()} | (w or {}) for t, w in zip(tables, told, strict=True)
        ]
        # A built-in rule that tells its values leaves out only the keys that do not apply.
        keys = _keys(values, symbols=about["symbols"]) + _how(
            about["defaults"], values if None in told or "kind" in about else []
        )
        if any(_varies(own or {}) for own in told):
            keys[-1] += " (a range where traders or cases differ, or a value is drawn)"
        who = _users(name, uses, len(cases))
        rules.append(f"{who} used the {words}" + f", with {'; '.join(keys)}" * bool(keys) + ".")
    paragraphs = [[*market, *_setting(manifest)], rules, list(_design(manifest))]
    return Methods([" ".join(own) for own in paragraphs], sorted(cited, key=str.casefold))


def _author_and_year(work: str) -> str:
    """As "Camerer and Ho, 1999", of a reference that begins in the usual way."""
    found = re.match(r"(.+?) \((\d{4}[a-z]?)\)", work)
    if not found:
        return work.removesuffix(".")
    return re.sub(r", [A-Z]\.([ -]?[A-Z]\.)*", "", found[1]) + f", {found[2]}"


def _by_type(tables: Iterable[Entry]) -> dict[str, list[Entry]]:
    found: dict[str, list[Entry]] = {}
    for table in tables:
        found.setdefault(table["type"], []).append(table)
    return found


def _is_told(key: str, value: Any) -> bool:
    return key not in USUAL or value != USUAL[key]


def _varies(worked_out: Mapping[str, list[Any]]) -> bool:
    return any(len(values) > 1 for values in worked_out.values())


def _uses(cases: Sequence[Entry]) -> dict[tuple[str, str], list[Entry]]:
    """The cases that use each rule table, by its name and type."""
    found: dict[tuple[str, str], list[Entry]] = {}
    for case in cases:
        for name, table in case["scenario"]["rules"].items():
            found.setdefault((name, table["type"]), []).append(case)
    return found


def _is_a_table(value: Any) -> bool:
    return isinstance(value, dict) and not value.keys() & {STORED, "draw"}


def _shown(value: Any) -> str:
    if isinstance(value, dict) and STORED in value:
        return "a series"
    if isinstance(value, dict) and value.keys() == {"min", "max", "count"}:
        return f"{figure(value['min'])} to {figure(value['max'])} in {value['count']:,} points"
    if isinstance(value, dict):
        parts = (f"{key_in_words(key)} {_shown(own)}" for key, own in value.items())
        return f"({', '.join(parts)})"
    if isinstance(value, list) and value and all(_is_a_table(own) for own in value):
        return f"a list of {len(value):,}"
    if isinstance(value, list):
        words = ", ".join(map(_shown, value))
        return f"[{words}]" if len(words) < 120 else "as in the scenario"
    return f"{value:,}" if type(value) is int else figure(value)


def _either(values: Iterable[Any], as_range: bool = False) -> str:
    """The values that something takes in the cases."""
    distinct = list({repr(own): own for own in values}.values())
    are_numbers = all(type(own) in (int, float) for own in distinct)
    if are_numbers and (as_range or len(distinct) > VALUES_LISTED):
        return " to ".join(dict.fromkeys(map(_shown, (min(distinct), max(distinct)))))
    words = list(dict.fromkeys(map(_shown, sorted(distinct) if are_numbers else distinct)))
    if len(words) > VALUES_LISTED:
        return f"one of {len(words):,} versions"
    return " or ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def _keys(
    tables: Sequence[Mapping[str, list[Any]]], usual: Entry = NO_KEYS, symbols: Entry = NO_KEYS
) -> list[str]:
    """Each key with its values, from a table for each case of each key's least and most."""
    found = []
    for key in dict.fromkeys(key for table in tables for key in table if key != "type"):
        own = [table.get(key, [usual[key]] if key in usual else []) for table in tables]
        values = _either((x for ends in own for x in ends), any(len(ends) > 1 for ends in own))
        values += " where it applies" * (not all(own))
        found.append(" ".join(filter(None, (key_in_words(key), symbols.get(key), "=", values))))
    return found


def _how(defaults: Mapping[str, str], tables: Sequence[Entry]) -> list[str]:
    """For the keys that no case gives, and whose values are not known."""
    lacking = (key for key in defaults if tables and not any(key in own for own in tables))
    sentences = ((key, defaults[key].removesuffix(".")) for key in lacking)
    return [f"{key_in_words(key)} not set ({lowered(own)})" for key, own in sentences]


def _counted(counts: Sequence[Counter[str]]) -> str:
    """As "3 buyers and 3 or 6 sellers"."""
    sides = dict.fromkeys(side for own in counts for side in own)
    numbers = {side: _either(own[side] for own in counts) for side in sides}
    return in_a_row([f"{n} {one_of(side)}{'s' * (n != '1')}" for side, n in numbers.items()])


def _traders(case: Entry) -> Iterable[tuple[str, str]]:
    """The side and the rule of each. A variant's own traders may be only their seats in matches."""
    if (document := case["scenario"]).keys() & VARIANTS.names():
        return [(side_of(side), own["rule"]) for side in SIDES for own in document.get(side, ())]
    return zip(case["traders"]["side"], case["traders"]["rule"], strict=True)


def _users(rule: str, uses: Sequence[Entry], cases: int) -> str:
    pairs = map(_traders, uses)
    who = _counted([Counter(side for side, used in own if used == rule) for own in pairs])
    where = "one case" if len(uses) == 1 else f"{len(uses):,} of the cases"
    return who if len(uses) == cases else f"In {where}, {who}"


def _round(case: Entry) -> str:
    """Its length, and that of its parts if it takes several rows of the series."""
    row = step_of(case["scenario"]["step"])
    whole = Step(*case["calendar"]["step"]) if "calendar" in case else row
    return str(row) if whole == row else f"{whole}, in {whole.size // row.size:,} periods of {row}"


def _setting(manifest: Manifest) -> Iterator[str]:
    cases, documents = manifest["cases"], [own["scenario"] for own in manifest["cases"]]
    for section in (name for name in VARIANTS.names() if name in documents[0]):
        keys = _keys([{k: [v] for k, v in own.get(section, {}).items()} for own in documents])
        yield f"It was played as a {section}, with {'; '.join(keys)}."
    yield f"It had {_counted([Counter(side for side, _ in _traders(own)) for own in cases])}."
    for side in (side for side in SIDES if any(side in own for own in documents)):
        used = dict.fromkeys(k for own in documents for unit in own.get(side, ()) for k in unit)
        terms = []
        for key in (key for key in used if key not in ("name", "rule", "owner")):
            values = [unit[key] for own in documents for unit in own.get(side, ()) if key in unit]
            numbers = [own for own in values if type(own) in (int, float)]
            others = [own for own in values if type(own) not in (int, float)]
            words = [_either(own, as_range=True) for own in (numbers, others) if own]
            some = " for some" * (len(values) < sum(len(own.get(side, ())) for own in documents))
            terms.append(f"{key_in_words(key)} = {' or '.join(words)}{some}")
        yield from [f"The {side} had {'; '.join(terms)}."] * bool(terms)
    if files := list(manifest.get("tables", ())):
        yield f"Data were read from {in_a_row([PureWindowsPath(own).name for own in files])}."
    if timed := [own for own in cases if "step" in own["scenario"]]:
        yield f"A round stood for {_either(map(_round, timed))}."
    if any("events" in own for own in documents):
        count = _either(len(own.get("events", ())) for own in documents)
        yield f"These terms changed at {count} event(s), which the scenario lists."
    if classes := dict.fromkeys(name for own in cases for name in own.get("trader_classes", ())):
        yield f"The traders were Mesa agents of the classes {in_a_row(list(classes))}."


def _design(manifest: Manifest) -> Iterator[str]:
    cases, runs = manifest["cases"], manifest["runs"]

    def either(key: str) -> str:
        return _either(own["scenario"][key] for own in cases if key in own["scenario"])

    axes = [key_in_words(axis, manifest["axes"]) for axis in manifest["axes"]]
    if len(cases) > 1:
        drawn = ", with the ranges sampled" * bool(manifest["sampled"])
        yield f"We varied {in_a_row(axes)}{drawn}, which made {len(cases):,} cases."
    times = f"in {runs:,} independent runs" if runs > 1 else "in one run"
    stable = either("stop_when_stable")
    yield (
        f"{'Each case' if len(cases) > 1 else 'The market'} was played {times} of "
        f"{'at most ' * bool(stable)}{either('rounds')} rounds, with acesim "
        f"{manifest['versions']['acesim']} and seed {either('seed').replace(',', '')}."
    )
    if stable:
        yield f"A run ended once no best action had changed for {stable} rounds."
    if planned := either("planned_rounds"):
        yield f"The rules' defaults were those for a run of {planned} rounds."
    if failed := sum("error" in own for own in cases):
        yield f"Runs are missing from {failed:,} of the cases, which failed."
    last = either("average_last")
    yield f"Each run was measured over its last {'round' if last == '1' else f'{last} rounds'}."
    if runs > 1:
        yield (
            "We report means across runs with 95% margins of error, by Student's t, widened where "
            "the runs may have missed a rare outcome."
        )
    if runs > 1 and len(cases) > 1:
        yield (
            "Differences between cases are paired by run, and a measure's intervals hold together "
            "by Bonferroni's inequality."
        )
