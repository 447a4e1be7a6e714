"""The phases of a round, and the arrays that pass from one to the next."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from acesim.base.arrays import Array, Bools, Integers
from acesim.base.errors import ContractError
from acesim.cases.case import Case
from acesim.core import state
from acesim.core.component import Component
from acesim.core.market import Market, Outcome
from acesim.core.needs import Feedback, Need
from acesim.kernels.draws import Clock
from acesim.kernels.steps import cell, copy, in_python, is_compiled

PHASES = ("begin", "observe", "choose", "act", "clear", "learn", "record")


class Round:
    """What the features of one batch share. Arrays are [traders, runs] unless noted.

    Attributes:
        now, number: the round, as a cell for `when` and as an argument for steps.
        until: a cell, the last round of the block being played. A step may lower it.
        measured_from: a cell. No earlier round is among any live run's measured ones.
        ended_in, ending: a cell, the last round after which runs were over; and which, as [runs].
        as_given: a cell, 1 while proposals are to be played exactly.
        taking_part, free: from `begin`, who is in the market, and who may change action.
        contexts, in_use: from `begin`, each one's context; and for each a cell, 0 if none has it.
        seen: from `observe`, each Need that is known before the round, for all traders.
        proposals: from `choose`.
        actions: from `act`, as played. Until then, those of the last round.
        foregone, foregone_from: from `act`, [traders, actions, runs] or None; and a cell, the first
            round that has them.
        outcome: from `clear`.
        feedback: from `learn`, for all traders.
    """

    taking_part: Bools
    free: Bools
    seen: dict[Need, Array]
    outcome: Outcome
    feedback: Feedback

    def __init__(
        self, case: Case, market: Market, clock: Clock, actions: Integers, contexts: Integers
    ) -> None:
        self.case, self.market, self.actions, self.contexts = case, market, actions, contexts
        self.now, self.until = clock.now, cell()
        self.measured_from = cell(
            1 if case.stop_when_stable else case.rounds - case.average_last + 1
        )
        self.ended_in, self.ending = cell(-1), np.zeros(len(clock.runs), bool)
        self.everyone, self.proposals = np.ones(actions.shape, bool), np.zeros_like(actions)
        self.as_given, self.in_use = cell(), np.ones((len(market.context_shares), 1), np.int64)
        self.foregone: Any = None
        self.foregone_from = cell(1)

    @property
    def number(self) -> Integers:
        return self.now.reshape(())


class Feature:
    """Adds steps to some phases of every round. Within a phase, features take turns in one order.

    Each method is written as a `compiled` one is. So it is either traced once, or called in every
    round, to the same effect.
    """

    def forked(self, earlier: list["Feature"], clock: Clock, kept: Integers) -> "Feature | None":
        """Its part in a fork of the runs `kept`, if any. `earlier` are the features so far."""
        return state.fork(self, clock, kept) if isinstance(self, Component) else self

    def before_block(self, batch: Any, last: int) -> int:
        """Called between rounds, in Python. Returns how far play may go until the next call."""
        return last

    def begin(self, round: Round) -> None:
        """The market settles what varies, and who is in it."""

    def observe(self, round: Round) -> None:
        """Traders see what they are to choose on."""

    def choose(self, round: Round) -> None:
        """The rules propose actions. After this phase, a caller may replace them."""

    def act(self, round: Round) -> None:
        """The actions become final, and what others would have paid is worked out."""

    def clear(self, round: Round) -> None:
        """The market plays the actions."""

    def learn(self, round: Round) -> None:
        """The rules learn, and new episodes start."""

    def record(self, round: Round) -> None:
        """Results are kept."""


def result_of(
    method: Callable[..., Any], shape: tuple[int, ...], dtype: DTypeLike, *arguments: Any
) -> Array:
    """What a method of a rule or a market gives in each round, whether it is compiled or not."""
    if is_compiled(method):
        return whole(method, method(*arguments), shape, dtype)
    result = np.zeros(shape, dtype)

    def call() -> None:
        given = np.asarray(method(*map(copied, arguments)))
        _check(method, given, shape)
        result[...] = given

    in_python(call)
    return result


def whole(method: Any, given: Array, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """What a compiled method gave, as a contiguous array of this shape and type."""
    _check(method, given, shape)
    if given.shape == shape and given.dtype == dtype and given.flags.c_contiguous:
        return given
    return copy(given, np.empty(shape, dtype))


def _check(method: Any, given: Array, shape: tuple[int, ...]) -> None:
    found = np.shape(given)
    if found != shape and (len(found) != 2 or not all(map(_fits, found, (*shape, 0)))):
        name = f"{type(method.__self__).__name__}.{method.__name__}"
        raise ContractError(f"{name} must be shaped {shape}, with traders first, not {found}")


def _fits(length: int, wanted: int) -> bool:
    return length in (1, wanted)


def copier(message: Any) -> Callable[[], Any]:
    """For Python code, which may keep what it is given: the engine's arrays are overwritten."""
    if isinstance(message, np.ndarray):
        return message.copy
    fields = getattr(message, "__dict__", {})
    if not (changing := [(name, copier(own)) for name, own in fields.items() if _has_arrays(own)]):
        return lambda: message

    def fresh() -> Any:
        twin = object.__new__(type(message))
        twin.__dict__ = own = fields.copy()
        for name, make in changing:
            own[name] = make()
        return twin

    return fresh


def _has_arrays(message: Any) -> bool:
    fields = getattr(message, "__dict__", {})
    return isinstance(message, np.ndarray) or any(map(_has_arrays, fields.values()))


def copied(message: Any) -> Any:
    return copier(message)()
