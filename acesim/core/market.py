"""The contract of a market."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from acesim.core.actions import Actions
from acesim.core.arrays import Bools, Floats, Integers
from acesim.core.component import Component
from acesim.core.errors import Fault, InputError
from acesim.core.measures import Measure
from acesim.core.needs import Need
from acesim.core.parameters import Entry
from acesim.core.registry import Registry


@dataclass(frozen=True, slots=True)
class Unit:
    """One plant, buyer or player of a scenario. `keys` is an instance of its side's Entry."""

    name: str
    side: str
    keys: Any


@dataclass(frozen=True, slots=True)
class Participant:
    """One trader: whoever takes a single decision for one or more units."""

    name: str
    side: str
    rule: str
    units: tuple[int, ...]


@dataclass(slots=True)
class Outcome:
    """The result of one round. Only `payoffs` is required."""

    payoffs: Floats  # [traders, runs]: what the rules learn from
    tallies: Floats | Sequence[Floats] = ()  # [runs] for each of the market's `tallies`
    details: Floats | Sequence[Floats] | None = None  # [traders, runs] for each of its `details`
    active: Bools | None = None  # [traders, runs]: who learns, if not those who chose
    terminated: Bools | None = None  # [runs]: the episode ended
    truncated: Bools | None = None  # [runs]: the episode was cut short
    finished: Bools | None = None  # [runs]: the run is over; needs `may_finish`


class Market(Component, ABC):
    """Anything that turns traders' actions into payoffs. It knows no particular rule.

    Write `prepare`, `payoff_bounds` and `clear`, and for each Need in `provides` the method of
    that name.

    Attributes:
        sides: the Entry class of each side: "buyer", "seller" or "player".
        measures: what is reported, in terms of `tallies`.
        tallies: the names of the rows of `Outcome.tallies`; by default, those that the
            measures name, in order.
        details: the names of the rows of `Outcome.details`; by default, the payoff alone.
        pictures: what the report draws: measures over time, and "supply-demand".
        may_finish: whether a run can end before the scenario's last round.
    """

    registry: ClassVar[Registry["Market"]] = Registry("market type")
    sides: ClassVar[Mapping[str, type[Entry]]] = {"player": Entry}
    provides: frozenset[Need] = frozenset()
    measures: tuple[Measure, ...] = ()
    tallies: tuple[str, ...] = ()
    details: tuple[str, ...] = ("profit",)
    pictures: tuple[str, ...] = ()
    may_finish: bool = False
    state_count: int  # with Need.DISCRETE_STATE
    feature_count: int  # with Need.FEATURES

    def __init__(self, parameters: Any, units: Sequence[Unit]) -> None:
        self.parameters = parameters
        self.units = tuple(units)
        self.traders = self._group_units()
        self.owners: Integers = np.empty(len(units), np.int64)
        for index, trader in enumerate(self.traders):
            for unit in trader.units:
                self.owners[unit] = index
        self.actions = self.prepare()
        self.action_counts: Integers = np.array([len(actions) for actions in self.actions])
        named = (name for measure in self.measures for name in (measure.tally, measure.per) if name)
        self.tallies = self.tallies or tuple(dict.fromkeys(named))

    def _group_units(self) -> list[Participant]:
        portfolios: dict[str, list[int]] = {}
        for index, unit in enumerate(self.units):
            portfolios.setdefault(self.owner_of(unit), []).append(index)
        traders = []
        for owner, owned in portfolios.items():
            roles = {(self.units[index].side, self.units[index].keys.rule) for index in owned}
            if len(roles) > 1:
                raise InputError(f'the units of "{owner}" must share one side and one rule')
            traders.append(Participant(owner, *roles.pop(), tuple(owned)))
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

    @abstractmethod
    def clear(self, actions: Integers) -> Outcome:
        """Play one round of actions, given as [traders, runs]."""

    def begin_round(self) -> Bools | None:
        """Read whatever varies with `self.round`, and return who may change action in it.

        The answer is [traders, runs], or None for everyone. The others repeat their last action.
        """
        return None

    def restart(self, runs: Bools) -> None:
        """Start a new episode in these runs."""
        self.reset_state(runs)

    def benchmarks(self) -> dict[str, Any]:
        """What theory predicts, as JSON values. A key that names a measure is drawn beside it."""
        return {}

    def check(self, learners: Bools) -> Iterable[Fault]:
        """Faults that show only once the market is whole. `learners` marks traders that learn."""
        return ()

    def notes(self, learners: Bools) -> list[str]:
        """What a reader of the results should know about the set-up."""
        return []

    def without(self, unit: Unit) -> Unit:
        """The unit as it stands once its trader has left the market."""
        raise InputError(f'a trader cannot leave a "{self.name}" market')

    def truthful_action(self) -> Integers:
        """[traders]: the action that reveals the true cost or value; −1 if there is none."""
        raise NotImplementedError

    def marginal_cost(self) -> Floats:
        """[traders, actions]: the marginal cost at each action."""
        raise NotImplementedError

    def mean_payoffs(self) -> Floats:
        """[traders, actions]: each action's mean payoff against uniformly random rivals."""
        raise NotImplementedError

    def discrete_state(self) -> Integers:
        """[traders, runs]: the state, below `state_count`, in which the next round is played."""
        raise NotImplementedError

    def features(self) -> Floats:
        """[traders, feature_count, runs]: numbers that describe that state."""
        raise NotImplementedError

    def action_mask(self) -> Bools:
        """[traders, actions, runs]: the actions open in that state."""
        raise NotImplementedError

    def rival_action(self) -> Integers:
        """[traders, runs]: the rival's last action; −1 before the first."""
        raise NotImplementedError

    def foregone_payoffs(self, actions: Integers) -> Floats:
        """[traders, actions, runs]: what each action would have paid in the round just cleared."""
        raise NotImplementedError
