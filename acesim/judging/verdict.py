"""What a judgement's differences say together."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from acesim.analysis.as_text import in_a_row
from acesim.analysis.comparison import HIGHER, LOWER, SAME, UNCLEAR
from acesim.analysis.endings import EQUILIBRIUM, UNKNOWN
from acesim.analysis.verdicts import Finding, amount, by_ending, headline, in_words
from acesim.base.words import lowered
from acesim.core.measures import Measure
from acesim.judging.trials import AS_GIVEN
from acesim.judging.variations import LENGTH

NO_DIFFERENCE, DEPENDS, CANNOT_TELL = "no-difference", "depends", "cannot-tell"
RULE = "rule"
TOPICS = {RULE: "how traders learn", LENGTH: "the length of the run"}
TOPICS |= {topic: f"the {topic}" for topic in ("grid", "span", "bands")}
# A difference counts as none if its whole interval lies within this share of the baseline.
NEGLIGIBLE = 0.02

REVERSALS_QUOTED = 2

Row = dict[str, Any]


class Verdict(NamedTuple):
    verdict: str
    depends_on: list[str]
    sentence: str
    reversals: list[str]  # what would reverse it, in sentences


def _finding(row: Row) -> Finding:
    margin = row["ci_high"] - row["difference"]
    return Finding(
        row["rule"], row["difference"], margin, row["baseline"], row["sign"], row["ending"]
    )


def _is_none(row: Row) -> bool:
    reach = max(abs(row["ci_low"]), abs(row["ci_high"]))
    return row["sign"] == SAME or (
        row["sign"] == UNCLEAR and reach <= NEGLIGIBLE * abs(row["baseline"])
    )


def _conflict(one: Row, other: Row) -> bool:
    """Opposite signs; or no difference beside one that is surely more than negligible."""

    def is_large(row: Row) -> bool:
        return bool(max(row["ci_low"], -row["ci_high"]) > NEGLIGIBLE * abs(row["baseline"]))

    is_opposite = {one["sign"], other["sign"]} == {HIGHER, LOWER}
    return is_opposite or (_is_none(one) and is_large(other)) or (_is_none(other) and is_large(one))


def _causes(rows: Sequence[Row]) -> list[str]:
    """What differs between rows that conflict, of those that differ in the fewest ways."""
    causes = []
    for one, other in itertools.combinations(rows, 2):
        if _conflict(one, other):
            topics = {one["topic"], other["topic"]} - {""}
            own = topics if one["variation"] != other["variation"] else set()
            causes.append(own | {RULE} if one["rule"] != other["rule"] else own)
    fewest = min(map(len, causes), default=0)
    found = {topic for own in causes if len(own) == fewest for topic in own}
    return [
        topic for topic in dict.fromkeys([RULE, *(row["topic"] for row in rows)]) if topic in found
    ]


def verdict_of(table: pd.DataFrame, measure: Measure, value: str, base: str) -> Verdict:
    """From the rows of judgement.csv."""
    rows: list[Row] = table.to_dict("records")
    signs = [row["sign"] for row in rows]
    given = [_finding(row) for row in rows if row["variation"] == AS_GIVEN]
    leading = max(
        (LOWER, HIGHER), key=lambda sign: (sum(f.sign == sign for f in given), signs.count(sign))
    )
    causes, count = _causes(rows), len(rows)
    tried = f"{count} combinations of rule and assumption"
    if causes:
        verdict, what = DEPENDS, in_a_row([TOPICS.get(topic, topic) for topic in causes])
        lead = f"Whether {lowered(headline(leading, measure, value, base))} depends on {what}"
    elif 2 * signs.count(leading) > count:
        verdict, clear = leading, signs.count(leading)
        extent = (
            f"all {tried}" if clear == count else f"{clear} of {tried}, and the reverse in none"
        )
        lead = f"{headline(leading, measure, value, base)} in {extent}"
    elif all(
        max(-row["ci_low"], row["ci_high"]) <= NEGLIGIBLE * abs(row["baseline"]) for row in rows
    ):
        sentence = (
            f"{in_words(measure)} under {value} is within {NEGLIGIBLE:.0%} of that under {base} in "
            f"all {tried}, {_reached(rows)}."
        )
        return Verdict(NO_DIFFERENCE, [], sentence, ["Nothing that was tried makes a difference."])
    else:
        verdict, clear = CANNOT_TELL, signs.count(leading)
        lead = f"{headline(UNCLEAR, measure, value, base)}, since {clear or 'none'} of {tried} "
        lead += "show one direction clearly"
    has_one_sign = verdict == leading and all(own.sign == leading for own in given)
    told = by_ending(given, measure, "under", with_signs=not has_one_sign)
    turned = _turned(rows)
    for name in sorted(turned, key=lambda name: -len(turned[name]))[:REVERSALS_QUOTED]:
        sign = Counter(turned[name]).most_common(1)[0][0]
        alike = [_as_told(row) for row in rows if row["variation"] == name]
        told += f"; with {name} it is {_briefly([f for f in alike if f.sign == sign], measure)}"
    reversals = _reversals(rows, verdict, leading, measure)
    return Verdict(verdict, causes, f"{lead}: as the scenario stands, {told}.", reversals)


def _reached(rows: Sequence[Row]) -> str:
    count = sum(row["ending"] == EQUILIBRIUM for row in rows)
    if (unknown := sum(row["ending"] == UNKNOWN for row in rows)) == len(rows):
        return "whose endings are unknown"
    others = f" and {unknown} have an unknown ending" if unknown else ""
    return f"of which {count} reached an equilibrium{others}"


def _as_told(row: Row) -> Finding:
    return _finding(row)._replace(sign=SAME if _is_none(row) else row["sign"])


def _turned(rows: Sequence[Row]) -> dict[str, list[str]]:
    """By variation, the signs of the rows that conflict with their own rule's as given."""
    given = {row["rule"]: row for row in rows if row["variation"] == AS_GIVEN}
    found: dict[str, list[str]] = {}
    for row in rows:
        if _conflict(row, given[row["rule"]]):
            found.setdefault(row["variation"], []).append(_as_told(row).sign)
    return found


def _briefly(told: Sequence[Finding], measure: Measure) -> str:
    """Of findings with one sign."""
    sign = told[0].sign
    rules = told[0].where if len(told) == 1 else f"{len(told)} of the rules"
    what = "about the same" if sign == SAME else f"{sign} by {amount(told, measure)}"
    return f"{what} under {rules}"


def _reversals(rows: Sequence[Row], verdict: str, leading: str, measure: Measure) -> list[str]:
    if verdict == CANNOT_TELL:
        return ["There is no result to reverse. Four times the runs would halve each interval."]
    agreeing = [row for row in rows if row["sign"] == leading]
    against = [row for row in rows if any(_conflict(row, own) for own in agreeing)]
    if not against:
        weakest = min(agreeing, key=lambda row: min(abs(row["ci_low"]), abs(row["ci_high"])))
        where = f"{weakest['rule']}, {weakest['variation']}"
        size = amount([_finding(weakest)], measure)
        return [f"Nothing that was tried. The narrowest case is {where}: {leading} by {size}."]
    settled = [row["sign"] for row in rows if row["ending"] == EQUILIBRIUM]
    among = f", and in {settled.count(leading)} of the {len(settled)} that reached an equilibrium"
    among *= any(row["ending"] != UNKNOWN for row in rows)
    found = [
        f"It is {leading} in {len(agreeing)} of the {len(rows)} combinations{among}. "
        "These go against that:"
    ]
    contrary = [row["rule"] for row in against if row["variation"] == AS_GIVEN]
    by_variation: dict[str, list[Finding]] = {}
    for row in against:
        if row["variation"] == AS_GIVEN:
            more = sum(own["rule"] == row["rule"] for own in against) - 1
            words = f"{_briefly([_as_told(row)], measure)} ({row['ending']})"
            found.append(f"Another rule: as given it is {words}, and in {more} of its variations.")
        elif row["rule"] not in contrary:
            by_variation.setdefault(row["variation"], []).append(_as_told(row))
    told = (
        f"{name}: {by_ending(own, measure, 'under', True)}." for name, own in by_variation.items()
    )
    return [*found, *told]
