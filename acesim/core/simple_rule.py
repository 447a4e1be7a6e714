"""Rules written for one trader, with plain numbers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from operator import index
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from acesim.base.arrays import Array, Floats, Integers
from acesim.base.errors import ContractError
from acesim.core.actions import Actions
from acesim.core.needs import Feedback, Need, Observation
from acesim.core.rule import Rule, Setting
from acesim.core.unlisted_needs import comes_with


class SimpleRule(ABC):
    """How one trader chooses and learns. Each trader in each run gets an instance of its own.

    Write `choose` and `learn`, and keep what is learned in ordinary attributes, first set in
    `setup`. It runs wherever a `Rule` does, only slower. An action is a position in `actions`.

    Set in the class:
        name: what scenarios call the rule.
        Parameters: its keys, as a subclass of `SimpleRule.Parameters`.
        needs: the set of Needs that it has, as in `{acesim.Need.FOREGONE_PAYOFFS}`.
        learns: false if it does not, so that it counts as no learner.
        citation, fitted, fitted_with: optional, and as in `Rule`.

    Given to every rule:
        parameters: an instance of its `Parameters`.
        trader, side, actions: the trader's name, side and `Actions`.
        lowest_payoff, highest_payoff, payoff_range: for defaults that suit any scale.
        random: the trader's own NumPy generator. Draw from nothing else.
        round: the round being played, from 1.

    Given with the Need of the same name:
        truthful_action: the action that reveals the true cost or value.
        cooperative_action: of two actions, the one that pays more if both choose it.
        marginal_cost: a list, of that at each action.
        mean_payoffs: a list, of each action's against uniformly random rivals.

    Given with another Need:
        state_count: with DISCRETE_STATE, the number of states.
        feature_count: with FEATURES, their number.

    The fields of `observation`, each None without the Need of the same name:
        discrete_state: a whole number below `state_count`.
        features: a list of `feature_count` numbers.
        action_mask: a list, true for each action that is open.
        rival_action: the rival's last action; −1 before the first round.

    The fields of `feedback`, which `Feedback` explains:
        action, payoff, rounds: numbers.
        terminated, truncated: true or false.
        observation, next_observation: as above.
        foregone_payoffs, latest_foregone_payoffs: lists, of what each action would have paid.
            None without Need.FOREGONE_PAYOFFS.
    """

    name: ClassVar[str]
    needs: ClassVar[frozenset[Need]] = frozenset()
    learns: ClassVar[bool] = True
    batched: ClassVar[type[Rule]]

    class Parameters(Rule.Parameters):
        pass

    parameters: Any
    trader: str
    side: str
    actions: Actions
    lowest_payoff: float
    highest_payoff: float
    payoff_range: float
    random: np.random.Generator
    round: int = 0
    truthful_action: int = comes_with(Need.TRUTHFUL_ACTION)
    cooperative_action: int = comes_with(Need.COOPERATIVE_ACTION)
    marginal_cost: list[float] = comes_with(Need.MARGINAL_COST)
    mean_payoffs: list[float] = comes_with(Need.MEAN_PAYOFFS)
    state_count: int = comes_with(Need.DISCRETE_STATE)
    feature_count: int = comes_with(Need.FEATURES)

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            return
        members = {key: getattr(cls, key) for key in ("name", "needs", "learns", "Parameters")}
        members |= {
            key: getattr(cls, key) for key in ("fitted", "fitted_with") if hasattr(cls, key)
        }
        members |= {"__module__": cls.__module__, "__qualname__": f"{cls.__qualname__}.batched"}
        members |= {"__doc__": cls.__doc__, "citation": vars(cls).get("citation"), "_simple": cls}
        cls.batched = type(cls.__name__, (EachTrader,), members)

    def setup(self) -> None:  # noqa: B027
        """Set what the trader starts with. Raise InputError if its actions do not suit the rule."""

    @abstractmethod
    def choose(self, observation: Any) -> int:
        """Propose an action, as a position in `actions`. The engine may play another."""

    @abstractmethod
    def learn(self, feedback: Any) -> None:
        """Learn from `feedback.action`, which was played, and `feedback.payoff`."""

    def probabilities(self, observation: Any) -> Sequence[float] | None:
        """Optional: the chance of each action."""
        return None

    def greedy(self, observation: Any) -> int | None:
        """Optional: the action that it would take with no exploration."""
        return None

    def describe(self) -> str | None:
        """Optional: what it has learned, in readable form."""
        return None


class EachTrader(Rule):
    """Plays a SimpleRule, by asking one instance for each trader and run."""

    _simple: ClassVar[type[SimpleRule]]
    instances: Array  # [traders, runs]

    def read_market(self, setting: Setting) -> None:
        facts = {need.name: need.is_by_action for need in self.given if need.known == "start"}
        shared = {k: getattr(self, k) for k in ("state_count", "feature_count") if hasattr(self, k)}
        self._known = []
        for trader, count in enumerate(self.action_counts):
            known = {"trader": self.names[trader], "side": self.sides[trader]}
            own: dict[str, Any] = {"actions": self.actions[trader], **known, **shared}
            for name in ("lowest_payoff", "highest_payoff", "payoff_range", *facts):
                value = getattr(self, name)[trader]
                own[name] = (value[:count] if facts.get(name) else value).tolist()
            self._known.append(own)
        for (trader, _), instance in np.ndenumerate(getattr(self, "instances", np.empty((0, 0)))):
            vars(instance).update(self._known[trader])

    def setup(self) -> None:
        self.state("instances", self.traders, dtype=object)
        for trader, run in np.ndindex(self.instances.shape):
            instance = self.instances[trader, run] = self._simple()
            vars(instance).update(self._known[trader], parameters=self.parameters)
            instance.random = self.random.generator("simple", trader, run)
            instance.setup()

    def choose(self, observation: Observation) -> Integers:
        actions = np.zeros(self.instances.shape, np.int64)
        # One that sits out the first round still needs an action to hold.
        for trader, run in np.argwhere(self.active | (self.round == 1)).tolist():
            instance = self.instances[trader, run]
            instance.round = self.round
            action = instance.choose(self._seen(observation, trader, run))
            try:
                actions[trader, run] = index(action)
            except TypeError:
                raise ContractError(
                    f"{self._simple.__name__}.choose must return a position in self.actions, not "
                    f"{action!r}; for a price, return self.actions.nearest(price=...)"
                ) from None
        return actions

    def learn(self, feedback: Feedback) -> None:
        actions, payoffs = feedback.action.tolist(), feedback.payoff.tolist()
        terminated, truncated = feedback.terminated.tolist(), feedback.truncated.tolist()
        rounds = feedback.rounds.astype(int).tolist()
        told = [need for need in self.needs if need.known == "after"]
        if Need.FOREGONE_PAYOFFS in told:
            told.append(replace(Need.FOREGONE_PAYOFFS, name="latest_foregone_payoffs"))
        for trader, run in np.argwhere(feedback.active).tolist():
            instance = self.instances[trader, run]
            instance.round = self.round
            own = SimpleNamespace(
                action=actions[trader][run],
                payoff=payoffs[trader][run],
                rounds=rounds[trader][run],
                observation=self._seen(feedback.observation, trader, run),
                next_observation=self._seen(feedback.next_observation, trader, run),
                terminated=terminated[run],
                truncated=truncated[run],
                foregone_payoffs=None,
                latest_foregone_payoffs=None,
            )
            for need in told:
                setattr(own, need.name, self._own(feedback, need, trader, run))
            instance.learn(own)

    def _seen(self, observation: Observation, trader: int, run: int) -> Observation:
        seen = Observation()
        for need in self.needs:
            if need.known == "before":
                setattr(seen, need.name, self._own(observation, need, trader, run))
        return seen

    def _own(self, message: Any, need: Need, trader: int, run: int) -> Any:
        value = getattr(message, need.name)[trader, ..., run].tolist()
        return value[: self.action_counts[trader]] if need.is_by_action else value

    def probabilities(self, observation: Observation) -> Floats | None:
        chances = np.zeros((self.traders, self.max_actions, self.runs))
        for (trader, run), instance in np.ndenumerate(self.instances):
            own = instance.probabilities(self._seen(observation, trader, run))
            if own is None:
                return None
            if len(own) != self.action_counts[trader]:
                raise ContractError(
                    f"{self._simple.__name__}.probabilities must give one number for each of "
                    f"self.actions, which is {self.action_counts[trader]}, not {len(own)}"
                )
            chances[trader, : len(own), run] = own
        return chances

    def greedy(self, observation: Observation) -> Integers | None:
        actions = [
            instance.greedy(self._seen(observation, trader, run))
            for (trader, run), instance in np.ndenumerate(self.instances)
        ]
        return None if None in actions else np.reshape(actions, self.instances.shape)

    def describe(self, trader: int, run: int) -> str | None:
        return self.instances[trader, run].describe()
