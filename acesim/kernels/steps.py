"""Steps: the pieces of compiled code of which a round is made.

Called from Python, a step just runs. While the engine *traces* a round, the call is noted with its
arguments instead, and the notes are then played over and over with no Python between them.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial, update_wrapper
from typing import Any, NamedTuple, NoReturn, TypeVar, cast

import cloudpickle
import numpy as np

from acesim.base.arrays import Array, Integers, address_of
from acesim.base.errors import ContractError
from acesim.base.registry import is_built_in
from acesim.kernels import native

Function = TypeVar("Function", bound=Callable[..., Any])
NEVER = np.iinfo(np.int64).max


class Call(NamedTuple):
    """A step with its arguments, or a Python function."""

    function: Callable[..., None]
    arguments: tuple[Any, ...] = ()


class Gate(NamedTuple):
    """The next so many calls are made only if value ≥ least. Below 0, it goes back until then."""

    value: Integers
    least: Integers
    calls: int


Trace = list[Call | Gate]


class _Tracer(threading.local):
    trace: Trace | None = None


_tracer = _Tracer()


class _Step:
    def __init__(self, function: Callable[..., None]) -> None:
        self.py_func, self._compiled = function, dict[Any, Any]()
        self._is_ours = is_built_in(function.__module__)
        update_wrapper(self, function)

    def __call__(self, *arguments: Any) -> None:
        if _tracer.trace is not None:
            return _tracer.trace.append(Call(self, arguments))
        words: list[int] = []
        address = self.address(native.pack(arguments, words, _numbers := list[Any]()))
        if not native.call(address, words):
            self.raise_its_error(arguments)

    def __reduce__(self) -> Any:
        return self.py_func.__qualname__ if self._is_ours else (_Step, (self.py_func,))

    def address(self, kinds: tuple[Any, ...]) -> int:
        # Numba compiles in the globals that a function reads, and a user may change one.
        key = kinds if self._is_ours else (kinds, cloudpickle.dumps(self.py_func))
        if (compiled := self._compiled.get(key)) is None:
            compiled = self._compiled[key] = native.compile_for(self.py_func, kinds)
        return int(compiled.address)

    def raise_its_error(self, arguments: tuple[Any, ...]) -> NoReturn:
        """Compiled code only says that it failed. Python can tell the line."""
        self.py_func(*map(_as_in_numba, arguments))
        raise ContractError(f"the step {self.py_func.__name__} raised an error")


def _as_in_numba(argument: Any) -> Any:
    return argument.item() if isinstance(argument, np.ndarray) and not argument.ndim else argument


def step(function: Callable[..., None]) -> Callable[..., None]:
    """Compile a function, with Numba, as a step for `compiled` methods to call.

    It takes arrays, numbers and tuples of them. It writes its results into arrays.
    """
    return _Step(function)


def compiled(method: Function) -> Function:
    """Mark a method of a rule or a market as one that does all its work in steps.

    The engine calls it only once, and then repeats its steps in every round, on the same arrays.
    The method may make arrays, take views of them, and choose steps by its parameters. It must not
    read or change what differs between rounds, but by handing it to a step. That goes for state,
    its arguments, `self.active`, `self.round`, and the draws of `self.random`.
    """
    vars(method)["is_compiled"] = True
    return method


@cache
def _keeps_compiled(kind: type) -> bool:
    marked = (name for base in kind.__mro__ for name, own in vars(base).items() if _is_marked(own))
    return all(_is_marked(getattr(kind, name)) for name in marked)


def _is_marked(method: Any) -> bool:
    return getattr(method, "is_compiled", False) is True


def is_compiled(method: Any) -> bool:
    """Not if its class replaces any compiled method with a plain one, which it might call."""
    return _is_marked(method) and _keeps_compiled(method.__self__.__class__)


def is_tracing() -> bool:
    return _tracer.trace is not None


@contextmanager
def tracing() -> Iterator[Trace]:
    before, _tracer.trace = _tracer.trace, []
    try:
        yield _tracer.trace
    finally:
        _tracer.trace = before


@contextmanager
def at_once() -> Iterator[None]:
    """The steps within run now, even in a `compiled` method: for tables that it builds once."""
    before, _tracer.trace = _tracer.trace, None
    try:
        yield
    finally:
        _tracer.trace = before


class ForSteps(np.ndarray[Any, Any]):
    """A number that only steps may read: Python would see its value at the time of tracing."""

    def _refuse(self, *arguments: Any, **keys: Any) -> Any:
        raise ContractError(
            "a compiled method is called only once, so it cannot read self.round. Hand it to a step"
        )

    __array_ufunc__ = __bool__ = __int__ = __index__ = __float__ = _refuse


def cell(value: int = 0) -> Integers:
    """A whole number that steps can change, as `cell[0]`, and that `when` can watch."""
    return np.array([value], np.int64)


@contextmanager
def when(value: Integers | int, least: Integers | int = 1) -> Iterator[None]:
    """The steps within are played only while value ≥ least. Each is a cell, or `self.round`."""
    value, least = (own if isinstance(own, np.ndarray) else cell(own) for own in (value, least))
    outer = _tracer.trace
    if outer is None and value.item(0) >= least.item(0):
        yield
        return
    with tracing() as within:
        yield
    if outer is not None and within:
        outer += [Gate(value, least, len(within)), *within]


@contextmanager
def repeated(times: int) -> Iterator[Integers]:
    """The steps within are played so many times, from 1 up. It gives the turn, from 0, for steps.

    The Python within is run only once, even where nothing is being traced.
    """
    done, outer = cell(), _tracer.trace
    with tracing() as within:
        yield done.reshape(())
    if times > 1:
        within = [Call(_count, (done, 0)), *within, Call(_count, (done, 1))]
        within.append(Gate(done, cell(times), -len(within)))
    if outer is None:
        Program(within).play()
    else:
        outer += within


def in_python(function: Callable[..., None], *arguments: Any) -> None:
    """A step that is not compiled, for rare work. It must change arrays in place."""
    if _tracer.trace is None:
        function(*arguments)
    else:
        _tracer.trace.append(Call(partial(function, *arguments)))


class Program:
    """A trace, ready to be played. It keeps its arrays alive."""

    def __init__(self, trace: Sequence[Call | Gate]) -> None:
        self._trace, self._numbers = trace, list[Any]()
        rows, words, steps = list[tuple[int, ...]](), list[int](), []
        for own in trace:
            if isinstance(own, Gate):
                rows.append((native.GATE, *map(address_of, own[:2]), own.calls))
            elif isinstance(own.function, _Step):
                start = len(words)
                address = own.function.address(native.pack(own.arguments, words, self._numbers))
                steps.append((len(rows), address, 8 * start))
                rows.append(())
            else:
                rows.append((native.PYTHON, 0, 0, 0))
        self._frames = np.array(words, np.int64)
        frames = address_of(self._frames)
        for row, address, offset in steps:
            rows[row] = (address, frames + offset, 0, 0)
        self._rows = np.array(rows, np.int64).reshape(-1, 4)

    def play(self, first: int = 0, end: int | None = None, now: int = 0, until: int = 0) -> None:
        end = len(self._trace) if end is None else end
        while (row := native.play_rows(self._rows, first, end, now, until)) != native.FINISHED:
            function, arguments = cast(Call, self._trace[row])
            if isinstance(function, _Step):
                function.raise_its_error(arguments)
            function()
            first = row + 1

    def repeat(self, now: Integers, until: Integers) -> None:
        """Play it once, and again while the cell `now` is below `until`. Steps may move either."""
        self.play(0, None, address_of(now), address_of(until))

    def __reduce__(self) -> Any:
        return Program, (self._trace,)  # a copy has arrays at other addresses


@step
def _count(done: Integers, goes_on: int) -> None:
    done[0] = (done[0] + 1) * goes_on


@step
def _copy(source: Array, target: Array) -> None:
    for place in range(len(target)):
        target[place] = source[place]


@step
def _spread(source: Array, target: Array) -> None:
    for row in range(target.shape[0]):
        for column in range(target.shape[1]):
            target[row, column] = source[row, column]


def copy(source: Array, target: Array) -> Array:
    """A step that fills `target`, which is returned. A source of two axes may be broadcast."""
    if _tracer.trace is None:
        target[...] = source
    elif source.shape == target.shape and source.flags.c_contiguous and target.flags.c_contiguous:
        _copy(source.reshape(-1), target.reshape(-1))
    else:
        _spread(np.broadcast_to(source, target.shape), target)
    return target
