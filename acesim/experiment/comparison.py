"""Each case's paired difference from a baseline, and what those differences say."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from acesim.core.errors import InputError, listing, suggestion
from acesim.core.estimate import Estimate
from acesim.experiment.frames import with_labels
from acesim.experiment.wording import figure
from acesim.scenario.settings import SIDES

if TYPE_CHECKING:
    from acesim.experiment.results import Results

HIGHER, LOWER, SAME, UNCLEAR, MISSING = "higher", "lower", "the same", "unclear", "missing"
# A smaller difference, as a share of the values, is a rounding error.
ROUNDING = 1e-11


class Pairing(NamedTuple):
    by: str
    others: list[str]
    pairs: list[tuple[int, int]]  # a case, and the one that differs from it only in `by`


def pairing(results: "Results", by: str, baseline: Any = None) -> Pairing:
    """`by` may be the end of a swept key, as "pricing" is of "market.pricing"."""
    axes = results.axes
    if not axes:
        raise InputError("there is nothing to compare: the scenario has no sweep")
    named = [by] if by in axes else [axis for axis in axes if axis.endswith(f".{by}")]
    if len(named) != 1:
        raise InputError(f'"{by}" is not a swept key; {suggestion(by, axes)}')
    if named[0] in results.manifest["sampled"]:
        raise InputError(f"{named[0]} is sampled, so no two cases differ in it alone")
    by, labels = named[0], [case["labels"] for case in results.manifest["cases"]]
    values = [own[by] for own in labels]
    if baseline is None:
        chosen = [case["labels"][by] for case in results.manifest["cases"] if case["runs"]]
    else:
        chosen = [value for value in values if baseline == value or str(baseline) == str(value)]
    if not chosen:
        hint = suggestion(str(baseline), dict.fromkeys(map(str, values)))
        raise InputError(f'{by} is never "{baseline}"; {hint}')
    others = [axis for axis in axes if axis != by]
    keys = [repr([own[axis] for axis in others]) for own in labels]
    bases = {keys[case]: case for case, value in enumerate(values) if value == chosen[0]}
    pairs = [(case, bases[key]) for case, key in enumerate(keys) if bases[key] != case]
    return Pairing(by, others, pairs)


def _sign(gaps: Estimate) -> str:
    if not gaps.n:
        return MISSING
    if gaps.n > 1 and gaps.mean == gaps.sd == 0:
        return SAME
    return HIGHER if gaps.ci_low > 0 else LOWER if gaps.ci_high < 0 else UNCLEAR


def differences(results: "Results", paired: Pairing, measures: Sequence[str]) -> pd.DataFrame:
    measures = results.chosen_measures(measures)
    table = np.full((len(results.cases), results.manifest["runs"], len(measures)), np.nan)
    runs = results.runs  # a case that failed lacks some or all
    table[runs["case"], runs["run"]] = runs[measures].to_numpy(float)
    rows = []
    for case, base in paired.pairs:
        for name, own, theirs in zip(measures, table[case].T, table[base].T, strict=True):
            gaps = np.where(np.abs(own - theirs) <= ROUNDING * np.abs(theirs), 0.0, own - theirs)
            estimate, level = Estimate.of(gaps), Estimate.of(theirs[~np.isnan(gaps)]).mean
            rows.append((case, base, name, level, *estimate, _sign(estimate)))
    columns = ["case", "baseline_case", "measure", "baseline", "difference", *Estimate._fields[1:]]
    return with_labels(pd.DataFrame(rows, columns=[*columns, "sign"]), results.cases)


def is_of_learning(results: "Results", axis: str) -> bool:
    """Whether the axis changes the traders' rules, and nothing else."""
    documents = [case["scenario"] for case in results.manifest["cases"]]

    def market_of(case: int) -> dict[str, Any]:
        document = documents[case]
        sides = {s: [own | {"rule": ""} for own in document[s]] for s in SIDES if s in document}
        return document | sides | {"rules": {}}

    pairs = pairing(results, axis).pairs[:100]
    differs = any(documents[a] != documents[b] for a, b in pairs)
    return differs and all(market_of(a) == market_of(b) for a, b in pairs)


def verdicts(results: "Results", paired: Pairing, table: pd.DataFrame) -> Iterator[str]:
    """A sentence for each measure and each value of `by`, from a table of `differences`."""
    labels = [case["labels"] for case in results.manifest["cases"]]
    of_rules = not results.manifest["sampled"] and all(
        is_of_learning(results, axis) for axis in paired.others
    )

    def named(case: int) -> str:
        value = labels[case][paired.by]
        return value if isinstance(value, str) else f"{paired.by} = {figure(value)}"

    def where(case: int) -> str:
        """A rule's name says what it is; any other value needs its key."""
        values = ((axis.rpartition(".")[2], figure(labels[case][axis])) for axis in paired.others)
        return " with ".join(own if key == "rule" else f"{key} = {own}" for key, own in values)

    # The cases that failed are told of elsewhere.
    has_runs = np.array([case["runs"] > 0 for case in results.manifest["cases"]])
    table = table[has_runs[table["case"]] & has_runs[table["baseline_case"]]]
    table = table.assign(_value=table["case"].map(named))
    for (measure, value), rows in table.groupby(["measure", "_value"], sort=False):
        by_sign: dict[str, list[str]] = {}
        for case, sign in zip(rows["case"], rows["sign"], strict=True):
            by_sign.setdefault(sign, []).append(where(case))
        words, base = results.run_measures[measure].words, named(rows["baseline_case"].iloc[0])
        words = f'"{words}"' if words == measure else words  # such as "row plays C"
        every = "both" if len(rows) == 2 else f"all {len(rows)}"
        tried = f", under {every} rules tried" if of_rules else f", in {every} cases tried"
        yield _sentence(words, value, base, by_sign, tried if len(rows) > 1 else "")


def _sentence(words: str, value: str, base: str, by_sign: dict[str, list[str]], tried: str) -> str:
    if len(by_sign) == 1:
        return {
            HIGHER: f"{words} is higher under {value} than under {base}{tried}.",
            LOWER: f"{words} is lower under {value} than under {base}{tried}.",
            SAME: f"{words} is the same under {value} as under {base}{tried}.",
            UNCLEAR: f"{words}: the runs cannot tell {value} from {base}{tried}.",
            MISSING: f"{words} cannot be compared: {value} or {base} has none.",
        }[next(iter(by_sign))]
    phrases = {HIGHER: HIGHER, LOWER: LOWER, SAME: SAME}
    phrases |= {UNCLEAR: "the runs cannot tell", MISSING: "it does not exist"}
    parts = [f"{said} for {listing(by_sign[s])}" for s, said in phrases.items() if s in by_sign]
    settled = len(by_sign.keys() & {HIGHER, LOWER, SAME}) > 1
    lead = "the sign does not hold throughout" if settled else "it is not settled throughout"
    return f"{words} under {value} against {base}: {lead}; {'; '.join(parts)}."


def usual_axis(results: "Results", most_values: int = 4) -> str | None:
    """What a report compares: the first axis of a few values that changes the market."""
    few = [axis for axis in results.axes if results.cases[axis].nunique() <= most_values]
    few = [axis for axis in few if axis not in ("seed", *results.manifest["sampled"])]
    return next(
        (axis for axis in few if not is_of_learning(results, axis)), few[0] if few else None
    )
