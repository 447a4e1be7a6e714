"""What paired differences say, in a sentence that can be quoted."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from acesim.analysis.as_text import figure, in_a_row, rounded, with_margin
from acesim.analysis.comparison import (
    ABSENT,
    HIGHER,
    LOWER,
    ROUNDING,
    SAME,
    UNCLEAR,
    Pairing,
    is_of_learning,
)
from acesim.analysis.endings import EQUILIBRIUM, NO_LEARNERS, UNKNOWN
from acesim.analysis.result_tables import ResultTables
from acesim.base.words import key_in_words
from acesim.core.measures import Measure

REACHED = "the learners reached an equilibrium"
# The order in which differences are told, and what is said of those that have no amount.
SIGNS = {LOWER: "", HIGHER: "", SAME: "the same", UNCLEAR: "the runs cannot tell"}
SIGNS |= {ABSENT: "nothing to compare"}


class Finding(NamedTuple):
    """One difference. `where` tells it from the others, as in "under ewa"."""

    where: str
    difference: float
    margin: float
    baseline: float
    sign: str
    ending: str

    @classmethod
    def of(cls, row: dict[str, Any], where: str) -> "Finding":
        """From a row of `differences`."""
        margin = row["joint_high"] - row["difference"]
        return cls(where, row["difference"], margin, row["baseline"], row["sign"], row["ending"])


def in_words(measure: Measure) -> str:
    return f'"{measure.words}"' if measure.words == measure.name else measure.words  # "row plays C"


def value_in_words(key: str, value: Any) -> str:
    return value if isinstance(value, str) else f"{key_in_words(key)} = {figure(value)}"


def where_in_words(labels: Mapping[str, Any]) -> str:
    """A rule's name says what it is; any other value needs its key."""
    named = ((key_in_words(key, labels), key, figure(value)) for key, value in labels.items())
    return " with ".join(
        own if "rule" in (words, key.rpartition(".")[2]) else f"{words} = {own}"
        for words, key, own in named
    )


def amount(findings: Sequence[Finding], measure: Measure) -> str:
    """The size of one difference with its margin, or the range of several, and as a percentage."""
    sizes = sorted(abs(own.difference) for own in findings)
    words = " to ".join(dict.fromkeys(map(rounded, (sizes[0], sizes[-1]))))
    if len(findings) == 1 and findings[0].margin > ROUNDING * sizes[0]:
        words = with_margin(sizes[0], findings[0].margin)
    if measure.unit in ("%", "ratio", "share") or not all(own.baseline > 0 for own in findings):
        unit = {"%": "percentage points", "ratio": "", "share": ""}.get(measure.unit, measure.unit)
        return f"{words} {unit}".strip()
    shares = sorted(100 * abs(own.difference) / own.baseline for own in findings)
    percent = " to ".join(dict.fromkeys(rounded(own, 2) for own in (shares[0], shares[-1])))
    return f"{f'{words} {measure.unit}'.strip()} ({percent}%)"


def _marked(name: str, ending: str) -> str:
    return name if ending in (EQUILIBRIUM, NO_LEARNERS, UNKNOWN) else f"{name} ({ending})"


def _told(findings: Sequence[Finding], measure: Measure, word: str, with_signs: bool) -> str:
    parts = []
    for sign, phrase in SIGNS.items():
        if own := [finding for finding in findings if finding.sign == sign]:
            said = (
                phrase * with_signs if phrase else f"{sign * with_signs} by {amount(own, measure)}"
            )
            names = in_a_row([_marked(each.where, each.ending) for each in own])
            parts.append(f"{said} {word} {names}".strip())
    return ", and ".join(parts)


def by_ending(findings: Sequence[Finding], measure: Measure, word: str, with_signs: bool) -> str:
    """Those that reached an equilibrium are kept apart. `word` stands before their names."""
    leads = {EQUILIBRIUM: f"where {REACHED}, ", NO_LEARNERS: "where nobody learns, ", UNKNOWN: ""}
    other = "where they did not, " if EQUILIBRIUM in {own.ending for own in findings} else None
    other = other or "where the learners reached no equilibrium, "
    groups: dict[str, list[Finding]] = {leads[EQUILIBRIUM]: [], other: []}
    for own in findings:
        groups.setdefault(leads.get(own.ending, other), []).append(own)
    if all(own.ending == NO_LEARNERS for own in findings):
        groups = {"": list(findings)}
    told = (lead + _told(own, measure, word, with_signs) for lead, own in groups.items() if own)
    return "; ".join(told)


def headline(sign: str, measure: Measure, value: str, base: str) -> str:
    words = in_words(measure)
    return {
        HIGHER: f"{words} is higher under {value} than under {base}",
        LOWER: f"{words} is lower under {value} than under {base}",
        SAME: f"{words} is the same under {value} as under {base}",
        UNCLEAR: f"{words}: the runs cannot tell {value} from {base}",
        ABSENT: f"{words} cannot be compared, since {value} or {base} has none",
    }[sign]


def _alone(found: Finding, measure: Measure, value: str, base: str, of_base: str) -> str:
    words = headline(found.sign, measure, value, base)
    if found.sign in (HIGHER, LOWER):
        words += f", by {amount([found], measure)}"
    elif found.sign == UNCLEAR and found.margin > 0:
        words += f", with a difference of {with_margin(found.difference, found.margin)}"
    if found.ending != of_base:
        return f"{words}; the ending is {found.ending} under {value}, and {of_base} under {base}"
    if found.ending in (NO_LEARNERS, UNKNOWN):
        return words
    if found.ending == EQUILIBRIUM:
        return f"{words}; {REACHED}"
    return f"{words}; the learners reached no equilibrium ({found.ending})"


def verdicts(results: ResultTables, paired: Pairing, table: pd.DataFrame) -> Iterator[str]:
    """From a table of `differences`, a sentence for each measure.

    Where other keys are swept too, there is one for each measure and each value of `by`.
    """
    entries = results.manifest["cases"]
    of_rules = not results.manifest["sampled"] and all(
        is_of_learning(results, axis) for axis in paired.others
    )

    def named(case: int) -> str:
        return value_in_words(paired.by, results.shown_labels(case)[paired.by])

    def where(case: int) -> str:
        labels = results.shown_labels(case)
        return where_in_words({axis: labels[axis] for axis in paired.others})

    # Failures are told elsewhere.
    rows = table.to_dict("records")
    rows = [r for r in rows if entries[r["case"]]["runs"] and entries[r["baseline_case"]]["runs"]]
    endings = results.endings["ending"].tolist()
    found: dict[tuple[str, str], list[Finding]] = {}
    for row in rows:
        value, place = named(row["case"]), where(row["case"])
        key = row["measure"], value if place else ""
        finding = Finding.of(row, place or value)
        if not place:  # the baseline is then one case, whose ending is told once
            finding = finding._replace(ending=endings[row["case"]])
        found.setdefault(key, []).append(finding)
    for (name, value), findings in found.items():
        measure, base = results.run_measures[name], named(rows[0]["baseline_case"])
        of_base = endings[rows[0]["baseline_case"]]
        signs, word = {own.sign for own in findings}, "under" if of_rules else "for"
        if len(findings) == 1:
            own, of_base = findings[0], findings[0].ending if value else of_base
            yield f"{_alone(own, measure, value or own.where, base, of_base)}."
        elif not value:
            told = by_ending(findings, measure, "for", True)
            yield f"{in_words(measure)}, against {_marked(base, of_base)}: {told}."
        elif len(signs) == 1:
            lead, count = headline(signs.pop(), measure, value, base), len(findings)
            tried = f"{'both' if count == 2 else f'all {count}'} {'rules' if of_rules else 'cases'}"
            yield f"{lead} for {tried} tried: {by_ending(findings, measure, word, False)}."
        else:
            cause = (
                "how traders learn"
                if of_rules
                else in_a_row(list(map(key_in_words, paired.others)))
            )
            differs = len(signs & {HIGHER, LOWER, SAME}) > 1
            lead = f"depends on {cause}" if differs else "is not settled throughout"
            told = by_ending(findings, measure, word, True)
            yield f"{in_words(measure)} under {value}, against {base}, {lead}: {told}."
