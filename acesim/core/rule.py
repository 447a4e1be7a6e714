"""The contract of a learning rule."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.errors import InputError
from acesim.base.registry import Registry
from acesim.core import observed
from acesim.core.actions import Actions
from acesim.core.component import Component
from acesim.core.market import Market
from acesim.core.needs import Feedback, Need, Observation
from acesim.core.unlisted_needs import comes_with
from acesim.kernels.steps import compiled

ALWAYS = frozenset({Need.FOREGONE_PAYOFFS, Need.DISCRETE_STATE, Need.FEATURES})


class Setting(NamedTuple):
    """All that a rule may know of its market as a whole.

    Attributes:
        name, provides, discount, horizon: the market's.
        own_states: the number of the market's own states.
        has_states: whether there are several, counting what traders remember.
        holds_actions: whether a trader may have to keep its action for some rounds.
    """

    name: str
    provides: frozenset[Need]
    discount: float | None
    horizon: int | None
    own_states: int
    has_states: bool
    holds_actions: bool


class Rule(Component, ABC):
    """How traders choose and learn. One instance serves all the traders that name it.

    Write `setup`, `choose` and `learn`. A rule knows no particular market: it sees the
    attributes below, and whatever it lists in `needs`. In `setup`, declare all that changes as it
    plays with `self.state`. See also `Observation` and `Feedback`. Its rounds are compiled if
    `choose` and `learn` are both marked `compiled`.

    Set in the class:
        name: what scenarios call the rule.
        Parameters: its keys, as a subclass of `Rule.Parameters`.
        needs: the set of Needs that it cannot do without, as in `{acesim.Need.FOREGONE_PAYOFFS}`.
        wants: the Needs that it takes where the market provides them.
        learns: false if it does not, so that it counts as no learner.
        scratch: the names of declared state that is worked out afresh in every round, also for
            traders that sit the round out.
        fitted: the keys that a fit estimates; by default, all real ones. It maps each to the power
            of payoffs that is its unit, such as −1 for a sensitivity.
        fitted_with: values that other keys take in a fit.
        citation: its source in the literature, for the report's methods; a line for each work.

    Set in `setup`, if they apply:
        discount_factor: γ, for a rule that looks ahead. What it could still gain is then judged by
            its discounted payoff.
        explores_to_the_end: true if its exploration lasts for all of `planned_rounds`.
        last_change: declared state, [traders, runs]: the last round in which a trader's best
            action changed. `stop_when_stable` reads it, or else watches `greedy`.
        worked_out: for the report's methods, the value in use for each key whose default is None:
            a number, one for each trader, or words.

    Given to every rule:
        parameters: an instance of its `Parameters`.
        traders: how many traders use this rule. They are the first axis of every array.
        runs: how many runs are live. They are the last axis of every array that has them.
        round: the round being played, from 1.
        random: its draws, [traders, runs]: `uniform(purpose)`, `normal(purpose)` and
            `integers(purpose, high)`. Give each use a purpose of its own.
        names, sides, actions: lists of each trader's name, side and `Actions`.
        action_counts, max_actions: [traders], each one's number of actions; and the largest.
        has_action: [traders, max_actions], true for the actions that exist.
        lowest_payoff, highest_payoff: [traders], the bounds, for defaults that suit any scale.
        payoff_range: [traders], their difference, which is never 0.
        active: [traders, runs], true for those who may change action in this round.
        planned_rounds: how often a trader can expect to learn in a run, for defaults that suit
            any length.
        given: the Needs that it gets, of its `needs` and `wants`.

    Given with the Need of the same name:
        truthful_action: [traders], the action that reveals the true cost or value.
        cooperative_action: [traders], of two actions, the one that pays more if both choose it.
        marginal_cost: [traders, max_actions], at each action.
        mean_payoffs: [traders, max_actions], against uniformly random rivals.

    Given with another Need:
        state_count: with DISCRETE_STATE, the number of states.
        feature_count, feature_names: with FEATURES, their number and a list of their names.
    """

    registry: ClassVar[Registry["Rule"]] = Registry("rule type")
    needs: ClassVar[frozenset[Need]] = frozenset()
    wants: ClassVar[frozenset[Need]] = frozenset()
    learns: ClassVar[bool] = True
    scratch: ClassVar[tuple[str, ...]] = ()
    fitted: ClassVar[Mapping[str, int] | None] = None
    fitted_with: ClassVar[Mapping[str, Any]] = {}

    traders: int
    names: list[str]
    sides: list[str]
    actions: list[Actions]
    action_counts: Integers
    max_actions: int
    has_action: Bools
    lowest_payoff: Floats
    highest_payoff: Floats
    payoff_range: Floats
    active: Bools
    planned_rounds: float
    explores_to_the_end = False
    discount_factor = 0.0
    worked_out: Mapping[str, Any] | None = None
    last_change: Integers | None = None
    given: frozenset[Need] = frozenset()
    truthful_action: Integers = comes_with(Need.TRUTHFUL_ACTION)
    cooperative_action: Integers = comes_with(Need.COOPERATIVE_ACTION)
    marginal_cost: Floats = comes_with(Need.MARGINAL_COST)
    mean_payoffs: Floats = comes_with(Need.MEAN_PAYOFFS)
    state_count: int = comes_with(Need.DISCRETE_STATE)
    feature_count: int = comes_with(Need.FEATURES)
    feature_names: list[str] = comes_with(Need.FEATURES)

    def __init__(self, parameters: Any) -> None:
        self.parameters = parameters

    def needs_in(self, setting: Setting) -> frozenset[Need]:
        """What the rule is to be given. Override this where that depends on its parameters."""
        return frozenset(self.needs) | (self.wants & setting.provides)

    def read_market(self, setting: Setting) -> None:
        """Optional: called before `setup`, and again whenever the market's terms change."""

    @compiled
    @abstractmethod
    def choose(self, observation: Observation) -> Integers:
        """Propose actions, as [traders, runs]. The engine may play others in their place."""

    @compiled
    @abstractmethod
    def learn(self, feedback: Feedback) -> None:
        """Update the state of the active traders from the actions that were played."""

    def probabilities(self, observation: Observation) -> Floats | None:
        """Optional: the chance of each action, as [traders, max_actions, runs]."""
        return None

    def greedy(self, observation: Observation) -> Integers | None:
        """Optional: the actions that the rule would take with no exploration."""
        return None

    def describe(self, trader: int, run: int) -> str | None:
        """Optional: what one trader has learned in one run, in readable form."""
        return None

    def action_values(self, trader: int, run: int) -> Floats | None:
        """Optional: what one trader takes each action to be worth, as [states, actions]."""
        return None


def holds_actions(market: Market) -> bool:
    return market.parameters.revision_probability < 1 or market.parameters.timing == "alternating"


def introduce(rule: Rule, market: Market, traders: Sequence[int]) -> None:
    """Tell a rule what it may know of its traders, on the market's present terms."""
    rows = np.array(traders)
    rule.traders = len(traders)
    rule.names = [market.traders[trader].name for trader in traders]
    rule.sides = [market.traders[trader].side for trader in traders]
    rule.actions = [market.actions[trader] for trader in traders]
    rule.action_counts = market.action_counts[rows]
    rule.max_actions = int(rule.action_counts.max())
    rule.has_action = np.arange(rule.max_actions) < rule.action_counts[:, None]
    bounds = (np.full(len(market.traders), own, float)[rows] for own in market.payoff_bounds())
    rule.lowest_payoff, rule.highest_payoff = bounds
    ranges = rule.highest_payoff - rule.lowest_payoff
    # A trader with nothing at stake yet, such as one that enters later, borrows a scale.
    rule.payoff_range = np.where(ranges > 0, ranges, ranges.max() or 1.0)
    setting = Setting(
        *(market.name, frozenset(market.provides), market.discount, market.horizon),
        own_states=market.state_count,
        has_states=market.state_count > 1 or observed.magnitude(market) > 0,
        holds_actions=holds_actions(market),
    )
    _give(rule, rule.needs_in(setting), market, rows)
    rule.read_market(setting)


def _give(rule: Rule, needs: frozenset[Need], market: Market, rows: Integers) -> None:
    rule.given = needs
    if lacking := sorted(need.words for need in needs - ALWAYS - market.provides):
        raise InputError(
            f'"{rule.name}" needs {" and ".join(lacking)}, '
            f'which "{market.name}" does not provide; choose another rule'
        )
    for need in needs:
        if need.known == "start":
            fact = np.asarray(getattr(market, need.name)())[rows]
            setattr(rule, need.name, fact[:, : rule.max_actions] if need.is_by_action else fact)
    if Need.DISCRETE_STATE in needs:
        rule.state_count = market.state_count * observed.count_of_pasts(market)
    if Need.FEATURES in needs:
        rule.feature_names = observed.feature_names(market)
        rule.feature_count = len(rule.feature_names)
    if Need.TRUTHFUL_ACTION in needs and rule.truthful_action.min() < 0:
        name = rule.names[rule.truthful_action.argmin()]
        raise InputError(
            f'"{rule.name}" needs the truthful action, which is not among those of "{name}"; '
            "add it to that trader's list, or choose another rule"
        )
