"""The contract of a learning rule."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence, Set
from typing import Any, ClassVar

import numpy as np

from acesim.core.arrays import Bools, Floats, Integers
from acesim.core.component import Component
from acesim.core.errors import InputError
from acesim.core.features import feature_names
from acesim.core.market import Market
from acesim.core.needs import FACTS, Feedback, Need, Observation
from acesim.core.registry import Registry
from acesim.core.unlisted_needs import comes_with

ALWAYS = frozenset({Need.FOREGONE_PAYOFFS, Need.DISCRETE_STATE, Need.FEATURES})


class Rule(Component, ABC):
    """How traders choose and learn. One instance serves all the traders that name it.

    Write `setup`, `choose` and `learn`. A rule knows no particular market: it sees the
    attributes below, and whatever it lists in `needs`. In `setup`, declare all that changes as it
    plays with `self.state`. See also `Observation` and `Feedback`.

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

    Set in `setup`, if they apply:
        discount_factor: γ, for a rule that looks ahead. What it could still gain is then judged by
            its discounted payoff.
        explores_to_the_end: true if its exploration lasts for all of `planned_rounds`.
        last_change: declared state, [traders, runs]: the last round in which a trader's best
            action changed. `stop_when_stable` reads it, or else watches `greedy`.

    Given to every rule:
        parameters: an instance of its `Parameters`.
        traders: how many traders use this rule. They are the first axis of every array.
        runs: how many runs are live. They are the last axis of every array that has them.
        round: the round being played, from 1.
        random: its draws, [traders, runs]: `uniform(purpose)`, `normal(purpose)` and
            `integers(purpose, high)`. Give each use a purpose of its own.
        names, sides, actions: lists of each trader's name, side and `Actions`.
        action_counts: [traders], each one's number of actions. `max_actions` is the largest.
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

    active: Bools
    planned_rounds: float
    explores_to_the_end = False
    discount_factor = 0.0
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

    @classmethod
    def needs_with(cls, parameters: Any) -> frozenset[Need]:
        """What the rule needs. Override this where that depends on its parameters."""
        return frozenset(cls.needs)

    def read_market(self, market: Market, traders: Sequence[int]) -> None:
        """Called by the engine before `setup`, and again whenever the market's terms change."""
        rows = np.array(traders)
        self.traders = len(traders)
        self.names = [market.traders[trader].name for trader in traders]
        self.sides = [market.traders[trader].side for trader in traders]
        self.actions = [market.actions[trader] for trader in traders]
        self.action_counts: Integers = market.action_counts[rows]
        self.max_actions = int(self.action_counts.max())
        self.has_action: Bools = np.arange(self.max_actions) < self.action_counts[:, None]
        lowest, highest = market.payoff_bounds()
        self.lowest_payoff: Floats = np.broadcast_to(lowest, len(market.traders))[rows] * 1.0
        self.highest_payoff: Floats = np.broadcast_to(highest, len(market.traders))[rows] * 1.0
        ranges = self.highest_payoff - self.lowest_payoff
        # A trader with nothing at stake yet, such as one that enters later, borrows a scale.
        self.payoff_range: Floats = np.where(ranges > 0, ranges, ranges.max() or 1.0)
        self.given = frozenset()
        needs = self.needs_with(self.parameters) | (self.wants & market.provides)
        self.ask_for(needs, market, traders)

    def ask_for(self, needs: Set[Need], market: Market, traders: Sequence[int]) -> None:
        """Call this in `read_market`, for needs that depend on the market."""
        self.given |= needs
        if lacking := sorted(need.value for need in needs - ALWAYS - market.provides):
            raise InputError(
                f'"{self.name}" needs {" and ".join(lacking)}, '
                f'which "{market.name}" does not provide; choose another rule'
            )
        for need in needs & set(FACTS):
            fact = np.asarray(getattr(market, need.attribute)())[list(traders)]
            setattr(self, need.attribute, fact if fact.ndim == 1 else fact[:, : self.max_actions])
        if Need.DISCRETE_STATE in needs:
            self.state_count = market.state_count * market.memory_states()
        if Need.FEATURES in needs:
            self.feature_names = feature_names(market)
            self.feature_count = len(self.feature_names)
        if Need.TRUTHFUL_ACTION in needs and self.truthful_action.min() < 0:
            name = self.names[self.truthful_action.argmin()]
            raise InputError(
                f'"{self.name}" needs the truthful action, which is not among those of "{name}"; '
                "add it to that trader's list, or choose another rule"
            )

    @abstractmethod
    def choose(self, observation: Observation) -> Integers:
        """Propose actions, as [traders, runs]. The engine may play others in their place."""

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
