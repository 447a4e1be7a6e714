"""What paired differences say, in words."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from acesim.core.errors import listing
from acesim.experiment.comparison import (
    ABSENT,
    HIGHER,
    LOWER,
    SAME,
    UNCLEAR,
    Pairing,
    is_of_learning,
)
from acesim.experiment.wording import figure

if TYPE_CHECKING:
    from acesim.experiment.results import Results

PHRASES = {HIGHER: HIGHER, LOWER: LOWER, SAME: SAME}
PHRASES |= {UNCLEAR: "the runs cannot tell", ABSENT: "nothing to compare"}


def verdicts(results: "Results", paired: Pairing, table: pd.DataFrame) -> Iterator[str]:
    """From a table of `differences`, a sentence for each measure.

    Where other keys are swept too, there is one for each measure and each value of `by`.
    """
    entries = results.manifest["cases"]
    of_rules = not results.manifest["sampled"] and all(
        is_of_learning(results, axis) for axis in paired.others
    )

    def named(case: int) -> str:
        value = entries[case]["labels"][paired.by]
        return value if isinstance(value, str) else f"{paired.by} = {figure(value)}"

    def where(case: int) -> str:
        """A rule's name says what it is; any other value needs its key."""
        labels = entries[case]["labels"]
        values = ((axis.rpartition(".")[2], figure(labels[axis])) for axis in paired.others)
        return " with ".join(own if key == "rule" else f"{key} = {own}" for key, own in values)

    has_runs = np.array([entry["runs"] > 0 for entry in entries])  # failures are told elsewhere
    table = table[has_runs[table["case"]] & has_runs[table["baseline_case"]]]
    for measure, of_measure in table.groupby("measure", sort=False):
        words, base = (
            results.run_measures[measure].words,
            named(of_measure["baseline_case"].iloc[0]),
        )
        words = f'"{words}"' if words == measure else words  # such as "row plays C"
        if not paired.others and len(of_measure) > 1:
            yield f"{words}, against {base}: {_by_sign(of_measure, named)}."
            continue
        for value, rows in of_measure.groupby(of_measure["case"].map(named), sort=False):
            signs = set(rows["sign"])
            if len(signs) == 1:
                yield _one_sign(signs.pop(), words, value, base, _tried(len(rows), of_rules))
                continue
            settled = len(signs & {HIGHER, LOWER, SAME}) > 1
            lead = (
                "the sign does not hold throughout" if settled else "it is not settled throughout"
            )
            yield f"{words} under {value} against {base}: {lead}; {_by_sign(rows, where)}."


def _by_sign(rows: pd.DataFrame, name: Callable[[int], str]) -> str:
    cases = {sign: rows["case"][rows["sign"] == sign] for sign in PHRASES}
    told = (f"{PHRASES[s]} for {listing(map(name, own))}" for s, own in cases.items() if len(own))
    return "; ".join(told)


def _tried(count: int, of_rules: bool) -> str:
    every = "both" if count == 2 else f"all {count}"
    words = f", under {every} rules tried" if of_rules else f", in {every} cases tried"
    return words if count > 1 else ""


def _one_sign(sign: str, words: str, value: str, base: str, tried: str) -> str:
    return {
        HIGHER: f"{words} is higher under {value} than under {base}{tried}.",
        LOWER: f"{words} is lower under {value} than under {base}{tried}.",
        SAME: f"{words} is the same under {value} as under {base}{tried}.",
        UNCLEAR: f"{words}: the runs cannot tell {value} from {base}{tried}.",
        ABSENT: f"{words} cannot be compared: {value} or {base} has none.",
    }[sign]
