"""What rules and markets share: a name, parameters, draws and declared state."""

import copy
import math
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from acesim.core import limits, parameters
from acesim.core.arrays import Array, Bools, Integers
from acesim.core.draws import Clock, Draws
from acesim.core.errors import ContractError, InputError
from acesim.core.registry import Registry, is_built_in

CACHE_LINE = 64


@dataclass(frozen=True)
class _Declaration:
    initial: Array
    run_axis: int
    stays: bool


def _aligned(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """An empty array that starts on a cache line, so that a kernel's blocks do not straddle two."""
    size = math.prod(shape)
    room = np.empty(size + CACHE_LINE // dtype.itemsize, dtype)
    skipped = -room.ctypes.data % CACHE_LINE // dtype.itemsize
    return room[skipped : skipped + size].reshape(shape)


class Component:
    """A rule or a market. A subclass that sets `name` is registered under it."""

    name: ClassVar[str]
    registry: ClassVar[Registry[Any]]
    random: Draws
    _clock: Clock

    class Parameters(parameters.Parameters):
        pass

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            return
        if "Parameters" not in vars(cls):
            # A scenario built in code tells the type from the class of its parameters.
            place = {"__module__": cls.__module__, "__qualname__": f"{cls.__qualname__}.Parameters"}
            cls.Parameters = type("Parameters", (cls.Parameters,), place)  # type: ignore[misc,assignment]
        cls.registry.add(cls.name, cls)

    @classmethod
    def as_written(cls) -> type:
        """The class that holds the author's code."""
        return cls

    @classmethod
    def is_built_in(cls) -> bool:
        return is_built_in(cls.__module__)

    def start(self, clock: Clock, random: Draws) -> None:
        """Called by the engine, to join a batch."""
        self._clock = clock
        self._declared: dict[str, _Declaration] = {}
        self.random = random
        self.setup()

    def setup(self) -> None:
        """Declare state. Raise InputError if the parameters do not suit these traders."""

    @property
    def runs(self) -> int:
        """The number of live runs. It falls when runs stop early."""
        return len(self._clock.runs)

    @property
    def round(self) -> int:
        """The round being played, from 1. Between rounds, the one just played."""
        return self._clock.round

    def state(
        self,
        name: str,
        shape: int | tuple[int, ...] = (),
        initial: ArrayLike = 0.0,
        *,
        dtype: DTypeLike | None = None,
        run_axis: int = -1,
        stays: bool = False,
    ) -> Array:
        """Declare an array that differs between runs, as the attribute `name`.

        Its shape is `shape` with an axis of runs added, last unless `run_axis` says otherwise.
        `initial` is broadcast to `shape`. The array holds floats, or booleans if `initial` does,
        unless `dtype` says otherwise. The engine drops, copies and restores only what is
        declared here. An array that `stays` keeps the rows of finished runs, which saves copying a
        large one each time that a run ends; its owner must then track where the live ones are.
        """
        if getattr(self, name, None) is not None:
            raise ContractError(f'{type(self).__name__} has "{name}" already; rename this state')
        shape = (shape,) if isinstance(shape, int | np.integer) else shape
        dtype = dtype or (bool if np.asarray(initial).dtype == bool else float)
        size = math.prod(map(int, shape)) * np.dtype(dtype).itemsize
        if size > limits.BYTES_PER_RUN:
            raise InputError(
                f'"{name}" would take {size:,} bytes a run; the limit is {limits.BYTES_PER_RUN:,}'
            )
        run_axis %= len(shape) + 1
        one_run = np.expand_dims(np.broadcast_to(np.array(initial, dtype), shape), run_axis)
        self._declared[name] = _Declaration(one_run, run_axis, stays)
        array = _aligned((*shape[:run_axis], self.runs, *shape[run_axis:]), one_run.dtype)
        array[...] = one_run
        setattr(self, name, array)
        return array

    def state_bytes(self) -> int:
        """The size of one run's state."""
        return sum(declared.initial.nbytes for declared in self._declared.values())

    def bytes_touched(self) -> int:
        """How much of that a round reads. A batch is sized to keep this in cache."""
        return self.state_bytes()

    def bytes_forked(self) -> int:
        """How much of it a fork copies."""
        return sum(own.initial.nbytes for own in self._declared.values() if not own.stays)

    def fork(self, clock: Clock, kept: Integers) -> Self:
        """A copy with the state of the runs at these places, which may come more than once.

        What is not declared is shared.
        """
        twin = copy.copy(self)
        twin._clock, twin.random = clock, self.random.on(clock)
        twin.keep_runs(kept)
        for name, declared in self._declared.items():
            if declared.initial.dtype == object:
                setattr(twin, name, np.frompyfunc(copy.deepcopy, 1, 1)(getattr(twin, name)))
        return twin

    def keep_runs(self, kept: Integers) -> None:
        """Drop the state of all runs but those at these places."""
        for name, declared in self._declared.items():
            if not declared.stays:
                array = np.take(getattr(self, name), kept, axis=declared.run_axis)
                setattr(self, name, np.ascontiguousarray(array))

    def reset_state(self, runs: Bools) -> None:
        """Put these runs' state back to the values that it was declared with."""
        for name, declared in self._declared.items():
            array = getattr(self, name)
            array[(slice(None),) * declared.run_axis + (runs,)] = declared.initial

    def copy_state(self) -> dict[str, Array]:
        return {name: copy.deepcopy(getattr(self, name)) for name in self._declared}

    def restore_state(self, saved: dict[str, Array]) -> None:
        vars(self).update(copy.deepcopy(saved))
