"""Each case's paired difference from a baseline."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from acesim.core.errors import InputError, suggestion
from acesim.core.estimate import Estimate
from acesim.experiment.frames import with_labels
from acesim.scenario.settings import SIDES

if TYPE_CHECKING:
    from acesim.experiment.results import Results

HIGHER, LOWER, SAME, UNCLEAR, ABSENT = "higher", "lower", "the same", "unclear", "missing"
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
        return ABSENT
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


def usual_axis(results: "Results", most_values: int = 4) -> str | None:
    """What a report compares: the first axis of a few values that changes the market."""
    few = [axis for axis in results.axes if results.cases[axis].nunique() <= most_values]
    few = [axis for axis in few if axis not in ("seed", *results.manifest["sampled"])]
    return next(
        (axis for axis in few if not is_of_learning(results, axis)), few[0] if few else None
    )
