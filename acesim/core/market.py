"""The contract of a market."""

import copy
import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from acesim.base import limits
from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.errors import ContractError, Fault, InputError
from acesim.base.parameters import Entry, Share
from acesim.base.registry import Registry
from acesim.core import state
from acesim.core.actions import Actions, check_action_count
from acesim.core.component import Component
from acesim.core.measures import Measure
from acesim.core.needs import Need
from acesim.core.outputs import Output
from acesim.core.variants import VARIANTS, Variant
from acesim.kernels.steps import compiled


@dataclass(frozen=True, slots=True)
class Unit:
    """One plant, buyer or player of a scenario. `keys` is an instance of its side's Entry."""

    name: str
    side: str
    keys: Any


@dataclass(frozen=True, slots=True)
class TraderFacts:
    """One trader: whoever takes a single decision for one or more units."""

    name: str
    side: str
    rule: str
    units: tuple[int, ...]


@dataclass(slots=True)
class Outcome:
    """The result of one round. Only `payoffs` is required.

    Attributes:
        payoffs: [traders, runs], what the rules learn from.
        tallies: a [runs] array for each name in the market's `tallies`, in that order.
        details: a [traders, runs] array for each name in the market's `details`, in that order.
            By default, the payoffs alone.
        terminated: [runs], true where the episode ended.
        truncated: [runs], true where the episode was cut short.
        foregone_payoffs: [traders, actions, runs], what each action would have paid. The engine
            adds it, in rounds that need it.
    """

    payoffs: Floats
    tallies: Floats | Sequence[Floats] = ()
    details: Floats | Sequence[Floats] | None = None
    terminated: Bools | None = None
    truncated: Bools | None = None
    foregone_payoffs: Floats | None = None


class Assumption(NamedTuple):
    """A key of a market that users must make up, with its present value. `judge` varies it."""

    key: str
    topic: Literal["grid", "span", "bands"]
    value: Any  # a number, or a table with a `count`


class Market(Component, ABC):
    """Anything that turns traders' actions into payoffs. It knows no particular rule.

    Write `prepare`, `payoff_bounds` and `clear`. For each Need in `provides`, write the method of
    that name, which takes nothing and returns what `help(acesim.Rule)` or
    `help(acesim.Observation)` says, for all traders. Every market provides foregone payoffs, and a
    state and features that hold what its `observation` key names.

    Its rounds are compiled if `clear` is marked `compiled`, and so are `begin_round` and `context`
    if it has them. Its `Outcome` then holds whole arrays, and not lists of rows.

    Attributes:
        sides: the Entry class of each side: "buyer", "seller", "storage" or "player".
        provides: the Needs that it can meet, each through the method of that name.
        measures: what is reported, in terms of `tallies`.
        tallies: the names of the rows of `Outcome.tallies`; by default, those that the
            measures name, in order.
        details: the names of the rows of `Outcome.details`. One is "profit", the payoff.
        detail_units: the unit of any of those, or of an axis of actions, for labels.
        outputs: its own pictures and tables, each a `Picture`, a `Record` or a `Table`.
        pictures: what the report and the app draw: names of measures, of its own pictures, and of
            those that `Results.plot` lists. By default its own, the headline measures and
            "probabilities".
        variant: in place of a `name`, a `Variant` that says how a scenario asks for it.
        theory: what its benchmarks are called in plots and tables.
        repeats: false if it has episodes or a state of its own, so that greedy play has no cycle.
        state_count, state_names: the number of states of its own, with Need.DISCRETE_STATE, and
            optionally a name for each.
        watched: whose last actions are observed, if not everyone's. It maps a word such as "rival"
            to the trader that this is for each trader.
        feature_count: the number of features of a state, with Need.FEATURES.
        discount: the discount factor of its benchmarks, if they have one.
        horizon: the most rounds of an episode.
        period: the rounds after which its series start over.
        context_shares: for each `context` in which rules learn apart, its share of all rounds.
        foregone_by_clearing: whether each foregone payoff takes a whole clearing.
        live_keys: keys, such as "value" or "market.reserve", whose draws and series it reads by
            itself. In `units` and `parameters` they stay as given; see `levels_of`.
        live: each of those in the round that has begun, as [units, runs] or [1, runs].
    """

    registry: ClassVar[Registry["Market"]] = Registry("market type")
    sides: ClassVar[Mapping[str, type[Entry]]] = {"player": Entry}
    provides: frozenset[Need] = frozenset()
    measures: tuple[Measure, ...] = ()
    tallies: tuple[str, ...] = ()
    details: tuple[str, ...] = ("profit",)
    detail_units: Mapping[str, str] = {}
    outputs: ClassVar[tuple[Output, ...]] = ()
    pictures: tuple[str, ...] = ()
    variant: ClassVar[Variant | None] = None
    theory: str = "Theory"
    repeats: ClassVar[bool] = True
    state_count: int = 1
    state_names: Sequence[str] = ()
    watched: Mapping[str, Integers] = {}
    discount: float | None = None
    period: int = 1
    context_shares: Sequence[float] = (1.0,)
    horizon: int | None = None
    feature_count: int
    foregone_by_clearing: bool = False
    live_keys: ClassVar[tuple[str, ...]] = ()
    live: Mapping[str, Floats]

    class Parameters(Component.Parameters):
        revision_probability: float = Field(
            1.0,
            gt=0,
            le=1,
            description="The chance that a trader may change its action after a round. "
            "It then learns from its mean payoff since it last did",
        )
        timing: Literal["simultaneous", "alternating"] = Field(
            "simultaneous",
            description="Whether traders may change their actions all at once, or one a round in "
            "turn. They then learn from their mean payoff since their last turn",
        )
        noise: Share = Field(
            0.0, description="The chance that a trader's choice comes out as another action"
        )
        observation: Literal["none", "last-price", "last-actions"] = Field(
            "none",
            description="What a rule such as Q-learning sees before it chooses: nothing, the last "
            "price, or everyone's last actions",
        )
        memory: int = Field(
            1, ge=0, le=100, description="How many past rounds the observation covers"
        )
        price_levels: int = Field(
            20,
            ge=2,
            le=limits.ACTIONS,
            description="An observed price is rounded to one of this many levels",
        )

        @property
        def rows_per_round(self) -> int:
            """How many successive rows of each series one round takes, such as a day's 24 hours.

            With more than one, the market follows its series by itself, and they keep all their
            rows. Passes, times and dated events are then counted in rounds.
            """
            return 1

        def for_series(self, units: Sequence[Unit], rows: int, hours: float | None) -> Self:
            """These keys, with any filled in that follow from the series. It may raise InputError.

            Loading calls it for the first terms and for those of each event, and then reads
            `rows_per_round`. A stored scenario has the keys that it returned, so it must leave
            those as they are.

            Args:
                units: those of the same terms.
                rows: the length of the longest series at any time in a run; 1 if there is none.
                hours: the length of one row, if it has one and quantities are of power.
            """
            return self

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if variant := vars(cls).get("variant"):
            cls.name = variant.of.name
            VARIANTS.add(variant.section, cls)

    def __init__(self, parameters: Any, units: Sequence[Unit]) -> None:
        self.parameters = parameters
        self.units = tuple(units)
        self.traders = self._group_units()
        self.owners: Integers = np.empty(len(units), np.int64)
        for index, trader in enumerate(self.traders):
            for unit in trader.units:
                self.owners[unit] = index
        self.actions = self.prepare()
        if isinstance(self.actions, Actions) or len(self.actions or ()) != len(self.traders):
            raise ContractError(
                f"{type(self).__name__}.prepare must return a list with one Actions for each of "
                f"its {len(self.traders)} traders"
            )
        if "profit" not in self.details:
            raise ContractError(f'{type(self).__name__}.details must include "profit", the payoff')
        self.action_counts: Integers = np.array([len(actions) for actions in self.actions])
        largest = self.traders[self.action_counts.argmax()]
        check_action_count(largest.name, int(self.action_counts.max()), len(self.traders))
        named = (name for measure in self.measures for name in (measure.tally, measure.per) if name)
        self.tallies = self.tallies or tuple(dict.fromkeys(named))

    def _group_units(self) -> list[TraderFacts]:
        portfolios: dict[str, list[int]] = {}
        for index, unit in enumerate(self.units):
            portfolios.setdefault(self.owner_of(unit), []).append(index)
        traders = []
        for owner, owned in portfolios.items():
            roles = {(self.units[index].side, self.units[index].keys.rule) for index in owned}
            if len(roles) > 1:
                raise InputError(f'the units of "{owner}" must share one side and one rule')
            traders.append(TraderFacts(owner, *roles.pop(), tuple(owned)))
        return traders

    def owner_of(self, unit: Unit) -> str:
        """The name of the trader that decides for a unit. By default each unit is a trader."""
        return unit.name

    @abstractmethod
    def prepare(self) -> Sequence[Actions]:
        """Work out what follows from `parameters` and `units`, and return each trader's actions.

        It is called again whenever those change, and must leave declared state alone.
        """

    @abstractmethod
    def payoff_bounds(self) -> tuple[ArrayLike, ArrayLike]:
        """The least and the most that a round can pay: one number each, or one per trader."""

    @compiled
    @abstractmethod
    def clear(self, actions: Integers) -> Outcome:
        """Play one round of actions, given as [traders, runs]."""

    @compiled
    def begin_round(self) -> Bools | None:
        """Settle whatever varies with `self.round`, before traders observe it.

        Return who takes part, as [traders, runs] or [traders, 1], or None for everyone. The others
        repeat their last action, and learn nothing from the round.
        """
        return None

    @compiled
    def context(self) -> Integers:
        """The place, in `context_shares`, of each trader's context in the round that has begun.

        It is [traders, runs], or [1, 1] if the context is the same for all.
        """
        return np.zeros((1, 1), np.int64)

    def restart(self, runs: Bools) -> None:
        """Start a new episode in these runs. By default, declared state is put back."""
        state.reset(self, runs)

    def benchmarks(self) -> dict[str, Any]:
        """What theory predicts, as JSON values."""
        return {}

    def search_equilibria(
        self, strategies: Mapping[int, Floats]
    ) -> tuple[dict[str, Any], list[str]]:
        """Further benchmarks, and notes on them, that take too long to work out for every run.

        Only `equilibrium` asks for them. The players are all traders but those in `strategies`,
        which gives each of those its chance of each action.
        """
        return {}, []

    def references(self) -> dict[str, dict[str, float | None]]:
        """The values to show beside the measures, as {name of a theory: {measure: value}}.

        By default, those benchmarks whose keys name a measure.
        """
        known = self.benchmarks()
        values = {each.name: known[each.name] for each in self.measures if each.name in known}
        return {self.theory: values} if values else {}

    def references_over(self, rounds: range) -> dict[str, dict[str, float | None]]:
        """The same for some rounds alone, in a market that changes with the round."""
        return self.references()

    def assumptions(self) -> list[Assumption]:
        """The keys that `acesim judge` should vary."""
        return []

    def check(self, learners: Bools) -> Iterable[Fault]:
        """Faults that show only once the market is whole. `learners` marks traders that learn."""
        return ()

    def notes(self, learners: Bools) -> list[str]:
        """What a reader of the results should know about the set-up."""
        return []

    def without(self, unit: Unit) -> Unit:
        """The unit as it stands once its trader has left the market."""
        raise InputError(f'a trader cannot leave a "{self.name}" market')

    def price_range(self) -> tuple[float, float]:
        """The lowest and highest price worth telling apart. It needs a tally named "price"."""
        problem = f'a "{self.name}" has no price to observe; use "last-actions"'
        raise InputError([Fault("market.observation", problem)])

    def foregone_payoffs(self, actions: Integers, wanted: Bools | bool = True) -> Floats:
        """[traders, actions, runs]: what each action would pay, if the others played `actions`.

        It is called just before `clear`, and must change nothing. Any finite number will do past
        a trader's last action, and for a trader that is not `wanted`. By default the round is
        cleared again for every action of every trader, so override this where there is a quicker
        way. Your method need not take `wanted`.
        """
        payoffs = np.zeros((len(actions), self.action_counts.max(), actions.shape[1]))
        trial, before = copy.copy(self), state.saved(self)
        for trader, count in enumerate(self.action_counts * wanted):
            changed = actions.copy()
            for action in range(count):
                changed[trader] = action
                state.restore(trial, before)
                payoffs[trader, action] = trial.clear(changed).payoffs[trader]
        return payoffs


def set_terms(market: Market, parameters: Any, units: Sequence[Unit]) -> None:
    """Give a market new parameters and units. Its declared state is kept."""
    market.parameters, market.units = parameters, tuple(units)
    market.actions = market.prepare()
    if [len(actions) for actions in market.actions] != market.action_counts.tolist():
        raise InputError("a trader's number of actions cannot change during a run")


@cache
def takes_wanted(kind: type[Market]) -> bool:
    """Whether its `foregone_payoffs` can be told whose are wanted."""
    return "wanted" in inspect.signature(kind.foregone_payoffs).parameters


def shape_of(need: Need, market: Market) -> tuple[int, ...]:
    """Of what the market's method gives."""
    sizes = {"actions": int(market.action_counts.max())}
    sizes["features"] = getattr(market, "feature_count", 0)
    middle = (sizes[axis] if isinstance(axis, str) else axis for axis in need.shape)
    return len(market.traders), *middle, *([] if need.known == "start" else [market.runs])
