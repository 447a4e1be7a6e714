"""How exploration fades over a run, for the rules that explore by chance."""

import math

from acesim.core.rule import Rule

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
