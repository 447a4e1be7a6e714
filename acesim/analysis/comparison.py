"""Each case's paired difference from a baseline."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from acesim.analysis.endings import ending_of_both
from acesim.analysis.frames import with_labels
from acesim.analysis.result_tables import ResultTables
from acesim.base.errors import InputError, suggestion
from acesim.base.estimate import CONFIDENCE, Estimate
from acesim.base.sides import SIDES
from acesim.scenario.keys import matching

HIGHER, LOWER, SAME, UNCLEAR, ABSENT = "higher", "lower", "the same", "unclear", "missing"
# A smaller difference, as a share of the values, is a rounding error.
ROUNDING = 1e-11
PAIRS_LOOKED_AT = 100
OF_THE_RUN = (
    "rounds",
    "planned_rounds",
    "average_last",
    "record_every",
    "stop_when_stable",
    "seed",
)


class Pairing(NamedTuple):
    by: str
    others: list[str]
    pairs: list[tuple[int, int]]  # a case, and the one that differs from it only in `by`

    def values(self, results: ResultTables) -> list[Any]:
        """Those of `by` but the baseline, in order."""
        labels = (results.manifest["cases"][case]["labels"][self.by] for case, _ in self.pairs)
        return list({repr(value): value for value in labels}.values())

    def only(self, results: ResultTables, value: Any) -> "Pairing":
        entries = results.manifest["cases"]
        kept = [own for own in self.pairs if _is(entries[own[0]]["labels"][self.by], value)]
        if not kept:
            hint = suggestion(str(value), map(str, self.values(results)))
            raise InputError(f'{self.by} has no other value "{value}"; {hint}')
        return self._replace(pairs=kept)


def _is(label: Any, given: Any) -> bool:
    return bool(given == label or str(given) == str(label))


def pairing(results: ResultTables, by: str, baseline: Any = None) -> Pairing:
    """`by` may be the end of a swept key, as "pricing" is of "market.pricing"."""
    axes = results.axes
    if not axes:
        raise InputError("there is nothing to compare: the scenario has no sweep")
    named = matching(by, axes)
    if len(named) != 1:
        raise InputError(f'"{by}" is not a swept key; {suggestion(by, axes)}')
    if named[0] in results.manifest["sampled"]:
        raise InputError(f"{named[0]} is sampled, so no two cases differ in it alone")
    by, labels = named[0], [case["labels"] for case in results.manifest["cases"]]
    values = [own[by] for own in labels]
    if baseline is None:
        chosen = [case["labels"][by] for case in results.manifest["cases"] if case["runs"]]
    else:
        chosen = [value for value in values if _is(value, baseline)]
    if not chosen:
        hint = suggestion(str(baseline), dict.fromkeys(map(str, values)))
        raise InputError(f'{by} is never "{baseline}"; {hint}')
    others = [axis for axis in axes if axis != by]
    keys = [repr([own[axis] for axis in others]) for own in labels]
    bases = {keys[case]: case for case, value in enumerate(values) if value == chosen[0]}
    pairs = [(case, bases[key]) for case, key in enumerate(keys) if bases[key] != case]
    return Pairing(by, others, pairs)


def _sign(gaps: Estimate, margin: float) -> str:
    if not gaps.n:
        return ABSENT
    if gaps.n > 1 and gaps.mean == gaps.sd == 0:
        return SAME
    return HIGHER if gaps.mean > margin else LOWER if gaps.mean < -margin else UNCLEAR


def differences(
    results: ResultTables, paired: Pairing, measures: Sequence[str], comparisons: int | None = None
) -> pd.DataFrame:
    """The joint intervals of a measure hold together, by Bonferroni's inequality.

    They are for so many `comparisons`; by default, the pairs.
    """
    measures = results.chosen_measures(measures)
    table = np.full((len(results.cases), results.manifest["runs"], len(measures)), np.nan)
    runs = results.runs  # a case that failed lacks some or all
    table[runs["case"], runs["run"]] = runs[measures].to_numpy(float)
    confidence = 1 - (1 - CONFIDENCE) / (comparisons or len(paired.pairs))
    endings, rows = results.endings["ending"].tolist(), []
    for case, base in paired.pairs:
        ending = ending_of_both(endings[case], endings[base])
        for name, own, theirs in zip(measures, table[case].T, table[base].T, strict=True):
            gaps = np.where(np.abs(own - theirs) <= ROUNDING * np.abs(theirs), 0.0, own - theirs)
            estimate, level = Estimate.of(gaps), Estimate.of(theirs[~np.isnan(gaps)]).mean
            margin = estimate.margin_at(confidence)
            joint = estimate.mean - margin, estimate.mean + margin
            rows.append(
                (case, base, name, level, *estimate, _sign(estimate, margin), *joint, ending)
            )
    columns = ["case", "baseline_case", "measure", "baseline", "difference", *Estimate._fields[1:]]
    columns += ["sign", "joint_low", "joint_high", "ending"]
    return with_labels(pd.DataFrame(rows, columns=columns), results.cases)


def _differs_only_in(results: ResultTables, axis: str, assumptions_too: bool) -> bool:
    """Whether the axis changes only the traders' rules, or also only what a user makes up."""
    entries = results.manifest["cases"]

    def rest(case: int) -> dict[str, Any]:
        document, assumed = entries[case]["scenario"], entries[case].get("assumptions", [])
        blank = dict.fromkeys(assumed * assumptions_too)
        sides = document.keys() & set(SIDES)
        changes = {side: [own | blank | {"rule": ""} for own in document[side]] for side in sides}
        settings = dict.fromkeys(OF_THE_RUN * assumptions_too)
        return document | changes | settings | {"rules": {}, "market": document["market"] | blank}

    return all(rest(a) == rest(b) for a, b in pairing(results, axis).pairs[:PAIRS_LOOKED_AT])


def is_of_learning(results: ResultTables, axis: str) -> bool:
    """Whether the axis changes the traders' rules, and nothing else."""
    entries, pairs = results.manifest["cases"], pairing(results, axis).pairs[:PAIRS_LOOKED_AT]
    differs = any(entries[a]["scenario"] != entries[b]["scenario"] for a, b in pairs)
    return differs and _differs_only_in(results, axis, assumptions_too=False)


def usual_axis(results: ResultTables) -> str | None:
    """What a report compares: the first axis that changes the market, or else the rules."""

    def rank(axis: str) -> int:
        return 1 if is_of_learning(results, axis) else 2 * _differs_only_in(results, axis, True)

    axes = [axis for axis in results.axes if axis not in ("seed", *results.manifest["sampled"])]
    meant = matching(results.manifest.get("verdict_by") or "", axes)
    return min(meant or axes, key=rank, default=None)


def usual_measure(results: ResultTables) -> str:
    headlines = [name for name, each in results.run_measures.items() if each.headline]
    usual = [name for name in headlines if name.endswith("consumer_cost")] or headlines
    return results.manifest.get("verdict_measure") or [*usual, *results.run_measures][0]
