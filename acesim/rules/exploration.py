"""How exploration fades over a run, for the rules that explore by chance."""

import math

from acesim.base.arrays import Bools, Floats
from acesim.core.rule import Rule
from acesim.kernels.steps import step

# By default exploration ends at exp(−9) of its first value: a few rounds in 10,000, so that it
# does not show in the measured rounds.
FADING = 9
USUAL_DECAY = f"{FADING} / rounds, so that a longer run explores for longer"


def decay_of(
    rule: Rule, given: float | None, level_is_given: bool, most: float = math.inf
) -> float:
    """β, where exploration is exp(−β t) after t rounds. A level that is given stays as it is.

    `most` limits the default.
    """
    rule.explores_to_the_end = given is None and not level_is_given
    return min(FADING / rule.planned_rounds, most) if rule.explores_to_the_end else given or 0.0


@step
def cool(level: Floats, learns: Bools, kept: float) -> None:
    """Multiply a temperature, or a chance of exploring, by `kept` for those who learn."""
    for trader in range(len(level)):
        for run in range(level.shape[1]):
            lower = level[trader, run] * (kept if learns[trader, run] else 1.0)
            level[trader, run] = lower if lower > 1e-290 else 0.0  # denormal numbers are slow
