"""What a rule may need beyond its own payoff, and the messages that carry it."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from acesim.base.arrays import Bools, Floats, Integers


@dataclass(frozen=True)
class Need:
    """Something that a rule needs and a market provides. Only what is needed is computed.

    The usual ones are attributes of this class, such as `Need.FOREGONE_PAYOFFS`. For another, make
    one, and list it in the rule's `needs` and the market's `provides`.

    Attributes:
        name: that of the market's method that gives it, and of the attribute that holds it.
        words: what messages call it.
        known: "start" for an attribute of the rule; "before" for one of each round's `Observation`;
            "after" for one of its `Feedback`.
        shape: its axes between the first, of traders, and the last, of runs. Each is a number,
            "actions" or "features". What is known from the start has no axis of runs.
        dtype: float, int or bool.
    """

    name: str
    words: str
    known: Literal["start", "before", "after"] = "before"
    shape: tuple[int | str, ...] = ()
    dtype: type = float

    TRUTHFUL_ACTION: ClassVar["Need"]
    COOPERATIVE_ACTION: ClassVar["Need"]
    MARGINAL_COST: ClassVar["Need"]
    MEAN_PAYOFFS: ClassVar["Need"]
    DISCRETE_STATE: ClassVar["Need"]
    FEATURES: ClassVar["Need"]
    ACTION_MASK: ClassVar["Need"]
    RIVAL_ACTION: ClassVar["Need"]
    ACTION_WORTH: ClassVar["Need"]
    FOREGONE_PAYOFFS: ClassVar["Need"]

    @property
    def is_by_action(self) -> bool:
        return self.shape[:1] == ("actions",)


USUAL_NEEDS = (
    Need("truthful_action", "the truthful action", "start", (), int),
    Need("cooperative_action", "a game of two players who share two actions", "start", (), int),
    Need("marginal_cost", "marginal cost", "start", ("actions",)),
    Need("mean_payoffs", "mean payoffs against random rivals", "start", ("actions",)),
    Need("discrete_state", "a discrete state", "before", (), int),
    Need("features", "numeric features", "before", ("features",)),
    Need("action_mask", "a mask of the actions open in each state", "before", ("actions",), bool),
    Need("rival_action", "a rival's last action", "before", (), int),
    Need("action_worth", "each action's discounted payoff in theory", "before", ("actions",)),
    Need("foregone_payoffs", "foregone payoffs", "after", ("actions",)),
)
for _need in USUAL_NEEDS:
    setattr(Need, _need.name.upper(), _need)


@dataclass
class Observation:
    """What a rule's traders see as they choose.

    A field is None unless the rule lists the Need of that name, as in
    `needs = {acesim.Need.DISCRETE_STATE}`. A Need of your own adds a field.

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


@dataclass
class Feedback:
    """What a rule's traders learn from. Arrays are [traders, runs] unless noted.

    A rule must leave a trader's state alone where `active` is false, and must not write to
    these arrays.

    Attributes:
        action: [traders, runs], as played, which need not be what the rule proposed.
        payoff: [traders, runs]. For a trader that holds its action, the mean since it chose.
        active: [traders, runs], true for those who learn from this round.
        observation: the Observation on which the round was chosen.
        next_observation: the Observation after it, before a new episode or round begins.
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
