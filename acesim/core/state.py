"""What the engine does with the state that a rule or a market has declared."""

import copy
import math
from collections.abc import Iterable
from typing import TypeVar

import numpy as np

from acesim.base.arrays import Array, Bools, Integers
from acesim.core.component import Component
from acesim.kernels import steps
from acesim.kernels.draws import Clock, Draws

Owner = TypeVar("Owner", bound=Component)
# A guess at one of a SimpleRule's traders and its generator.
BYTES_OF_AN_OBJECT = 2000


def start(owner: Component, seed: int, role: str, traders: Iterable[int], clock: Clock) -> None:
    """Let it join a batch. Its draws are those of its `role` and these traders."""
    owner._clock, owner._declared = clock, {}
    owner.random = Draws(seed, role, np.fromiter(traders, np.int64), clock)
    owner.setup()


def size(owner: Component, forked: bool = False) -> int:
    """The bytes of one run's state, or of the part that a fork copies."""
    arrays = (own.initial for own in owner._declared.values() if not (forked and own.stays))
    return sum(
        own.size * BYTES_OF_AN_OBJECT if own.dtype == object else own.nbytes for own in arrays
    )


def fork(owner: Owner, clock: Clock, kept: Integers) -> Owner:
    """A copy with the state of the runs at these places, which may come more than once.

    What is not declared is shared.
    """
    twin = copy.copy(owner)
    twin._clock, twin.random = clock, owner.random.on(clock)
    keep_runs(twin, kept)
    for name, declared in owner._declared.items():
        if declared.initial.dtype == object:
            setattr(twin, name, np.frompyfunc(copy.deepcopy, 1, 1)(getattr(twin, name)))
    return twin


def follow(owner: Component, twin: Component) -> None:
    """Steps that give a fork of the first runs the state that those have now."""
    for name, declared in owner._declared.items():
        if not declared.stays and declared.initial.size:
            rows = math.prod(declared.initial.shape[: declared.run_axis])
            source, target = (getattr(own, name).reshape(rows, -1) for own in (owner, twin))
            steps.copy(source[:, : target.shape[1]], target)


def keep_runs(owner: Component, kept: Integers) -> None:
    """Drop the state of all runs but those at these places."""
    for name, declared in owner._declared.items():
        if not declared.stays:
            setattr(owner, name, np.take(getattr(owner, name), kept, axis=declared.run_axis))


def reset(owner: Component, runs: Bools) -> None:
    """Put these runs' state back to the values that it was declared with."""
    for name, declared in owner._declared.items():
        getattr(owner, name)[(slice(None),) * declared.run_axis + (runs,)] = declared.initial


def saved(owner: Component) -> dict[str, Array]:
    return {name: copy.deepcopy(getattr(owner, name)) for name in owner._declared}


def restore(owner: Component, state: dict[str, Array]) -> None:
    """As new arrays, so steps that were traced on the old ones are out of date."""
    vars(owner).update(copy.deepcopy(state))
