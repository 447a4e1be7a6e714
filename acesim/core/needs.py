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
    """What a rule's traders see between rounds.

    A field is None unless the rule lists the Need of that name, as in
    `needs = {acesim.Need.DISCRETE_STATE}`.

    Attributes:
        discrete_state: [traders, runs], a whole number below the rule's `state_count`.
        features: [traders, feature_count, runs], numbers that describe the state.
        action_mask: [traders, max_actions, runs], true for the actions that are open.
        rival_action: [traders, runs], the rival's last action; −1 before the first round.
    """

    discrete_state: Integers | None = None
    features: Floats | None = None
    action_mask: Bools | None = None
    rival_action: Integers | None = None


@dataclass(slots=True)
class Feedback:
    """What a rule's traders learn from. Arrays are [traders, runs] unless noted.

    A rule must leave a trader's state alone where `active` is false, and must not write to
    these arrays.

    Attributes:
        action: [traders, runs], as played, which need not be what the rule proposed.
        payoff: [traders, runs]. Under occasional revision, the mean since the trader last revised.
        active: [traders, runs], true for those who learn from this round.
        observation: the Observation before the round.
        next_observation: the Observation after it, and before a new episode starts.
        terminated: [runs], true where the episode ended, so that nothing more can be earned in it.
        truncated: [runs], true where the episode was cut short. The next state keeps its value.
        rounds: [traders, runs], how many rounds `payoff` is the mean of.
        foregone_payoffs: [traders, max_actions, runs], what each action would have paid, as a mean
            over those rounds. None unless the rule's `needs` has Need.FOREGONE_PAYOFFS.
        latest_foregone_payoffs: the same, for the last of those rounds alone.
    """

    action: Integers
    payoff: Floats
    active: Bools
    observation: Observation
    next_observation: Observation
    terminated: Bools
    truncated: Bools
    rounds: Floats
    foregone_payoffs: Floats | None = None
    latest_foregone_payoffs: Floats | None = None
