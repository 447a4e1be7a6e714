"""When a case that is played by a user's Trader classes can be given an ending.

The test of deviations knows what a rule observes and what it aims for. It knows neither of a class,
and it cannot copy the agents to try something out. So it holds only where the classes leave the
judged rounds to the rules, and where a deviation is over with its own round.
"""

from acesim.engine.batch import Batch
from acesim.recording.endings.sampling import sample_of, window_of

NO_RULE_LEARNS = "No rule learns, but a Trader class of your own may, and that cannot be tested."
LOOKS_AHEAD = (
    "A rule looks ahead, and its deviations cannot be played out against Trader classes of your "
    "own, which might reply to them."
)
STEPPED_IN = (
    "In the rounds that are judged, a Trader class of your own played another action than its "
    "rule's, changed what the rule learns from, or changed the market. What the class observes "
    "and aims for is not known, so a gain would not show that it fell short."
)
ADVICE = "Look at the runs over time, or write the behaviour as a rule to get an ending."
FEWEST_ROUNDS_JUDGED = 2


def can_be_tested(batch: Batch) -> bool:
    """Whether the case has learners whose deviations can be tried."""
    case = batch.case
    if not case.learners(batch.market).any():
        return False
    return case.trader_classes is None or not sample_of(batch).horizon


def advice_if_unknown(batch: Batch) -> str:
    """Why the classes may leave this case with no ending; empty if it is too short for one."""
    if not batch.case.learners(batch.market).any():
        return f"{NO_RULE_LEARNS} {ADVICE}"
    if not can_be_tested(batch):
        return f"{LOOKS_AHEAD} {ADVICE}"
    is_long_enough = min(window_of(batch.case), batch.case.rounds) >= FEWEST_ROUNDS_JUDGED
    return f"{STEPPED_IN} {ADVICE}" if is_long_enough else ""
