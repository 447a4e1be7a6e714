"""What rules and markets share: a name, parameters, draws and declared state."""

import math
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from acesim.base import limits, parameters
from acesim.base.arrays import Array, aligned
from acesim.base.errors import ContractError, InputError, listing
from acesim.base.registry import Registry, is_built_in
from acesim.kernels.draws import Clock, Draws
from acesim.kernels.steps import ForSteps, is_tracing


class Declaration(NamedTuple):
    initial: Array  # of one run
    run_axis: int
    stays: bool


class Component:
    """A rule or a market. A subclass that sets `name` is registered under it."""

    name: ClassVar[str]
    citation: ClassVar[str | None] = None
    registry: ClassVar[Registry[Any]]
    random: Draws
    _clock: Clock
    _declared: dict[str, Declaration]

    class Parameters(parameters.Parameters):
        pass

    def __init_subclass__(cls) -> None:
        if "Parameters" in vars(cls) and not is_built_in(cls.__module__):
            # Older pydantic cannot send a class to a worker until it is built, even as a base.
            cls.Parameters.model_rebuild(raise_errors=False)
        if "name" not in vars(cls):
            return
        if "citation" not in vars(cls):  # its parent's source describes another rule or market
            cls.citation = None
        if "Parameters" not in vars(cls):
            # A scenario built in code tells the type from the class of its parameters.
            place = {"__module__": cls.__module__, "__qualname__": f"{cls.__qualname__}.Parameters"}
            cls.Parameters = type("Parameters", (cls.Parameters,), place)  # type: ignore[misc,assignment]
        cls.registry.add(cls.name, cls)

    def setup(self) -> None:
        """Declare state. Raise InputError if the parameters do not suit these traders."""

    @property
    def runs(self) -> int:
        """The number of live runs. It falls when runs stop early."""
        return len(self._clock.runs)

    @property
    def round(self) -> int:
        """The round being played, from 1. Between rounds, the one just played."""
        return self._clock.now.reshape(()).view(ForSteps) if is_tracing() else self._clock.round  # type: ignore[return-value]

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
        one_run = np.array(initial, dtype or (bool if np.asarray(initial).dtype == bool else float))
        size = math.prod(map(int, shape)) * one_run.itemsize
        if size > limits.BYTES_PER_RUN:
            raise InputError(
                f'"{name}" would take {size:,} bytes a run; the limit is {limits.BYTES_PER_RUN:,}'
            )
        run_axis %= len(shape) + 1
        before, after = shape[:run_axis], shape[run_axis:]
        one_run = np.broadcast_to(one_run, shape)[(slice(None),) * run_axis + (None,)]
        self._declared[name] = Declaration(one_run, run_axis, stays)
        array = aligned((*before, self.runs, *after), one_run.dtype)
        array[...] = one_run
        setattr(self, name, array)
        return array


def as_written(kind: type) -> type:
    """The class that holds the author's code, which for a SimpleRule is not the one that plays."""
    return getattr(kind, "_simple", kind)


def still_to_define(kind: type) -> str:
    """The methods that a rule or a market must have and lacks, in words; empty if it has all."""
    return listing(sorted(getattr(as_written(kind), "__abstractmethods__", ())))
