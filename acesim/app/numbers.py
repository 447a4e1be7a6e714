"""The table of one version: the watched run, many runs, and theory."""

from typing import NamedTuple

from acesim.analysis.as_text import MISSING, figure, rounded, with_margin
from acesim.analysis.endings import EQUILIBRIUM, MEANINGS, NO_LEARNERS, UNKNOWN
from acesim.app.many_runs import Figure, Spread
from acesim.app.replay import recent_rounds
from acesim.app.trace import Trace

DIGITS, MOST_THEORIES = 4, 6


class Numbers(NamedTuple):
    """Each row is a measure's label and then its cells."""

    name: str
    header: list[str]
    rows: list[list[str]]
    ending: str


def numbers_of(name: str, trace: Trace, spread: Spread | None) -> Numbers:
    window = recent_rounds(trace.case, trace.round)
    (count, recent), last = trace.recent_means(window), trace.last_round()
    references = dict(list(trace.references(window).items())[:MOST_THEORIES])
    figures = spread.figures if spread else {}
    measures = {m.name: m.in_units(trace.case.unit_names) for m in trace.measures if m.headline}
    measures |= {key: own.measure for key, own in figures.items()}
    rows = [
        [
            measure.label,
            *(figure(own.get(key), DIGITS) if key in recent else "" for own in (last, recent)),
            *_of_many(figures.get(key)),
            *(figure(own[key], DIGITS) if key in own else "" for own in references.values()),
        ]
        for key, measure in measures.items()
    ]
    header = [
        "Last\nround",
        f"Mean of\nlast {count:,}" if count else "Recent\nmean",
        f"Mean of\n{spread.runs:,} runs" if spread else "Mean of\nmany runs",
        "Middle 80%\nof runs",
        *(theory.replace(" ", "\n", 1) for theory in references),
    ]
    lag = spread and spread.round not in (0, trace.round) and f"As of round {spread.round:,}. "
    return Numbers(name, header, rows, (lag or "") + _ending(spread) if spread else "")


def _of_many(own: Figure | None) -> list[str]:
    if own is None or own.mean != own.mean:
        return [MISSING, MISSING]
    ends = dict.fromkeys(rounded(end) for end in (own.low, own.high))
    return [with_margin(own.mean, own.margin), " to ".join(ends)]


def _ending(spread: Spread) -> str:
    meaning = MEANINGS[spread.ending][0]
    if spread.ending in (NO_LEARNERS, UNKNOWN):
        return meaning
    words = f"{spread.ending.capitalize()}: {meaning[0].lower()}{meaning[1:]}"
    if spread.ending != EQUILIBRIUM and spread.gain > 0:
        words += f" For example, {spread.learner} could gain {rounded(spread.gain, 2)} a round."
    return words
