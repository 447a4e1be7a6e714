"""A case's ending, from its rows of the tables `gains` and `trends`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from acesim.analysis.row_estimates import estimates_of
from acesim.base.arrays import Array, Bools, Floats
from acesim.recording.endings.gains import GAINS, SCORES, VARIANCES
from acesim.recording.endings.trends import FIRST_ROUNDS

EQUILIBRIUM, STUCK, CYCLING = "equilibrium", "stuck", "cycling"
DRIFTING, NOISY, NO_LEARNERS, UNKNOWN = "drifting", "noisy", "no-learners", "unknown"

# For each ending, what it means and what to do about it.
MEANINGS = {
    EQUILIBRIUM: ("No learner could gain much by playing otherwise.", ""),
    STUCK: (
        "Play is steady, yet a learner could gain.",
        "The figures show where learning stopped, so do not read them as an equilibrium, or as "
        "collusion that rivals enforce. Raise rounds, let the rule explore for longer, or compare "
        "rules with acesim judge.",
    ),
    CYCLING: (
        "Play goes round.",
        "A mean hides the cycle, so look at a run over time, and measure over many turns of it.",
    ),
    DRIFTING: ("The measures still move.", "The run is too short: raise rounds or passes."),
    NOISY: (
        "There is no trend, but learners keep playing actions that pay less.",
        "The figures depend on how much the rule explores. Raise rounds, lower its exploration, or "
        "compare rules with acesim judge.",
    ),
    NO_LEARNERS: ("Nobody learns.", ""),
    UNKNOWN: (
        "There is too little to tell from.",
        "The runs failed, were only a round or two long, or were stored by acesim 0.1. Or a market "
        "or rule of your own could not be tested; acesim.check_market and check_rule say why.",
    ),
}

# A gain is "much" above this share of the learner's stakes, or of its payoff if that is smaller.
MUCH = 0.05
# A learner whose scale is below this share of the learners' mean is measured by that instead.
SMALLEST_SCALE = 0.1
# The chance that luck passes for a gain, or for a drift, in any learner or measure.
LEVEL_OF_A_GAIN, LEVEL_OF_A_DRIFT = 0.02, 0.002
# A gain of twice as much needs less proof: a thin sample must not pass for an equilibrium.
LEVEL_OF_A_LARGE_GAIN = 0.1
# Random ties hide a quick cycle in many runs, so it need show in only this share of them.
QUICK_CYCLES = 0.3
# A drift is at least this share of the measure's size.
LEAST_DRIFT = 0.002

Columns = Mapping[str, Array]


class Ending(NamedTuple):
    ending: str
    learner: str = ""  # the one that could gain most, for its scale
    gain: float = np.nan  # per round
    relative_gain: float = np.nan
    drifting_measure: str = ""
    drift: float = np.nan  # its change from the stretch before the last to the last


def ending_of(gains: Columns, trends: Columns, measures: Sequence[str]) -> Ending:
    """For a case that has learners. `measures` are those to watch for a drift."""
    tested = ~np.isnan(gains["stakes"])
    if not tested.any():
        return Ending(UNKNOWN)
    runs = len(set(gains["run"][tested].tolist()))
    own = {name: column[tested].reshape(runs, -1) for name, column in gains.items()}
    mean = dict(zip(SCORES, np.mean([own[name] for name in SCORES], axis=1), strict=True))
    # The kind of deviation is chosen for all runs together, or luck would count as gain.
    kind = np.argmax([mean[name] for name in GAINS], axis=0)
    learners = np.arange(len(kind))
    by_run = np.array([own[name] for name in GAINS])[kind, :, learners].T
    variance = np.array([mean[name] for name in VARIANCES])[kind, learners] / runs
    gain = by_run.mean(axis=0).clip(min=0)
    scale = np.minimum(mean["stakes"], mean["payoff_size"] + gain)
    scale = np.maximum(scale, SMALLEST_SCALE * scale.mean() or 1.0)
    can_gain = _can_gain(gain / scale, variance / scale**2)
    learner = int((gain / scale * (can_gain | ~can_gain.any())).argmax())
    figures = own["trader"][0, learner], gain[learner], gain[learner] / scale[learner]
    # No one action does better in a quick cycle such as Edgeworth's, but anyone could foresee it.
    quick = own["cycles_quickly"].mean(axis=0)
    foreseen = (own["gain_with_foresight"] * own["cycles_quickly"]).mean(axis=0)
    if ((quick > QUICK_CYCLES) & (foreseen > 2 * MUCH * scale * quick)).any():
        return Ending(CYCLING, *figures)
    # Where a gain is in doubt, measures that move settle it.
    drift = _drift(trends, measures) if (gain > MUCH * scale).any() else None
    if not can_gain.any() and not drift:
        return Ending(EQUILIBRIUM, *figures)
    weights = by_run[:, can_gain].clip(min=0)
    if (weights * own["cycles"][:, can_gain]).sum() > weights.sum() / 2:
        return Ending(CYCLING, *figures)
    if drift:
        return Ending(DRIFTING, *figures, *drift)
    is_steady = mean["steady_gain"][can_gain].sum() >= gain[can_gain].sum() / 2
    return Ending(STUCK if is_steady else NOISY, *figures)


def ending_of_both(one: str, other: str) -> str:
    """Of two cases that are compared: the ending that does most to weaken the comparison."""
    order = (UNKNOWN, DRIFTING, CYCLING, STUCK, NOISY, EQUILIBRIUM, NO_LEARNERS)
    return min(one, other, key=order.index)


def _can_gain(gains: Floats, variances: Floats) -> Bools:
    """Which learners' gains are much, and more than luck: each on its own, or all together."""
    levels = np.where(gains > 2 * MUCH, LEVEL_OF_A_LARGE_GAIN, LEVEL_OF_A_GAIN)
    alone = gains > ndtri(1 - levels / len(gains)) * variances**0.5
    # Gains are cut off at 0 and the best of three, so luck alone makes each about one error.
    excess = (gains - variances**0.5).sum()
    together = gains.mean() > MUCH and excess > ndtri(1 - LEVEL_OF_A_GAIN) * variances.sum() ** 0.5
    return (gains > MUCH) & (alone | together)


def _drift(trends: Columns, measures: Sequence[str]) -> tuple[str, float] | None:
    """The measure that still moves most, by Student's test across runs, and by how much."""
    runs, found = len(set(trends["run"].tolist())), []
    if runs < 2 or not measures or len(trends["run"]) <= FIRST_ROUNDS * runs:
        return None
    stretches = np.array([trends[name] for name in measures]).reshape(len(measures), runs, -1)
    earlier, later = stretches[:, :, -2], stretches[:, :, -1]
    changes = estimates_of(later - earlier)
    for name, change, *both in zip(measures, changes, earlier, later, strict=True):
        if abs(change.mean) > change.margin_at(1 - LEVEL_OF_A_DRIFT / len(measures)):
            found.append((abs(change.mean) / np.nanmean(np.abs(both)), name, change.mean))
    return max(found)[1:] if found and max(found)[0] > LEAST_DRIFT else None
