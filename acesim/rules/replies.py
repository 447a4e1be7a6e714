"""The five situations of a strategy that looks one round back in a game of two actions."""

from acesim.core.arrays import Bools, Integers
from acesim.core.needs import Feedback
from acesim.core.rule import Rule

FIRST_MOVE, SITUATIONS = 0, 5


def cooperated(rule: Rule, feedback: Feedback) -> tuple[Bools, Bools]:
    """Whether each trader cooperated in the round just played, and whether its rival did."""
    cooperate = rule.cooperative_action[:, None]
    return feedback.action == cooperate, cooperate == feedback.next_observation.rival_action


def reply_number(own: Bools, rival: Bools) -> Integers:
    """1 to 4, after the moves (1, 1), (1, 0), (0, 1) and (0, 0), where 1 is to cooperate."""
    return 4 - 2 * own - rival
