"""What a rule may need beyond its own payoff, and the messages that carry it."""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from acesim.core.arrays import Bools, Floats, Integers


class Need(Enum):
    """Something that a rule needs and a market provides. Only what is needed is computed."""

    TRUTHFUL_ACTION = "the truthful action"
    COOPERATIVE_ACTION = "a game of two players who share two actions"
    MARGINAL_COST = "marginal cost"
    MEAN_PAYOFFS = "mean payoffs against random rivals"
    DISCRETE_STATE = "a discrete state"
    FEATURES = "numeric features"
    ACTION_MASK = "a mask of the actions open in each state"
    RIVAL_ACTION = "a rival's last action"
    FOREGONE_PAYOFFS = "foregone payoffs"

    @cached_property
    def attribute(self) -> str:
        """The name of the market's method that gives it, and of the attribute that holds it."""
        return self.name.lower()


# Facts are attributes of the rule; observed needs are fields of Observation.
FACTS = (Need.TRUTHFUL_ACTION, Need.COOPERATIVE_ACTION, Need.MARGINAL_COST, Need.MEAN_PAYOFFS)
OBSERVED = (Need.DISCRETE_STATE, Need.FEATURES, Need.ACTION_MASK, Need.RIVAL_ACTION)


@dataclass(slots=True)
class Observation:
    """What a rule's traders see between rounds. A field that the rule does not need is None."""

    discrete_state: Integers | None = None  # [traders, runs]
    features: Floats | None = None  # [traders, features, runs]
    action_mask: Bools | None = None  # [traders, actions, runs]
    rival_action: Integers | None = None  # [traders, runs]; −1 before the first round


@dataclass(slots=True)
class Feedback:
    """What a rule's traders learn from. Arrays are [traders, runs] unless noted.

    A rule must leave a trader's state alone where `active` is false, and must not write to
    these arrays.
    """

    action: Integers  # as played, which need not be what the rule proposed
    payoff: Floats  # under occasional revision, the mean since the trader last revised
    active: Bools
    observation: Observation  # before the round
    next_observation: Observation  # after it, and before a new episode starts
    terminated: Bools  # [runs]: the episode ended, so nothing more can be earned in it
    truncated: Bools  # [runs]: the episode was cut short, and the next state keeps its value
    rounds: Floats  # how many rounds `payoff` is the mean of
    # What each action would have paid, [traders, actions, runs]: over those, and in the last.
    foregone_payoffs: Floats | None = None
    latest_foregone_payoffs: Floats | None = None
