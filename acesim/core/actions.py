"""A trader's finite set of actions."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from acesim.base import limits
from acesim.base.arrays import Floats
from acesim.base.errors import InputError, listing

ITEMS_SHOWN = 5


def check_action_count(trader: str, actions: int, traders: int = 1) -> None:
    """Of the trader that has the most."""
    if actions > limits.ACTIONS_ON_SEVERAL_AXES:
        raise InputError(
            f'"{trader}" has {actions:,} actions, which is past the limit of '
            f"{limits.ACTIONS_ON_SEVERAL_AXES:,} for one trader; use a coarser grid"
        )
    if actions * traders > limits.ACTIONS_OF_ALL_TRADERS:
        raise InputError(
            f"{traders:,} traders with up to {actions:,} actions each are past the limit of "
            f"{limits.ACTIONS_OF_ALL_TRADERS:,} for all; use a coarser grid"
        )


@dataclass(frozen=True, eq=False)
class Actions:
    """A grid with named axes, or a list of labels. An action is a position in it, from 0.

    Make one with `Actions.grid` or `Actions.labelled`. On a grid of several axes
    the last one varies fastest.
    """

    axes: Mapping[str, Floats] = field(default_factory=dict)
    labels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        given: object = self.axes
        if isinstance(given, Mapping):
            return
        items = np.ravel(np.array(given, object)).tolist()
        shown = ", ".join([*map(repr, items[:ITEMS_SHOWN]), *["..."] * (len(items) > ITEMS_SHOWN)])
        if items and all(isinstance(item, str) for item in items):
            raise InputError(f"for actions with labels, write Actions.labelled([{shown}])")
        raise InputError(
            f"actions that are numbers need a name; write Actions.grid(price=[{shown}]), with "
            'your own word for "price"'
        )

    @classmethod
    def grid(cls, **axes: ArrayLike) -> "Actions":
        """Every combination of the axes' values, as in `Actions.grid(price=[1, 2, 3])`."""
        return cls(axes={name: np.asarray(values, dtype=float) for name, values in axes.items()})

    @classmethod
    def labelled(cls, labels: Sequence[str]) -> "Actions":
        """One action for each label, as in `Actions.labelled(["C", "D"])`."""
        return cls(labels=tuple(labels))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.axes.values())) or (len(self.labels),)

    def __len__(self) -> int:
        return math.prod(self.shape)

    def values(self, axis: str) -> Floats:
        """Each action's value on one axis."""
        grids = np.meshgrid(*self.axes.values(), indexing="ij")
        return grids[list(self.axes).index(axis)].ravel()

    def label(self, action: int) -> str:
        """An action in words, such as `price = 12.5`."""
        if self.labels:
            return self.labels[action]
        return ", ".join(f"{axis} = {self.values(axis)[action]:.10g}" for axis in self.axes)

    def position(self, label: str) -> int:
        """The action with this label, as in `position("C")`."""
        if not self.labels:
            raise InputError(f"these actions are values of {listing(self.axes)}; use nearest")
        if label not in self.labels:
            raise InputError(f'there is no action "{label}"; choose from: {listing(self.labels)}')
        return self.labels.index(label)

    def nearest(self, **point: float) -> int:
        """The action closest to a point on the grid, as in `nearest(price=20)`."""
        if not self.axes or set(point) != set(self.axes):
            wanted = f"a value for {listing(self.axes)}" if self.axes else "a label; use position"
            raise InputError(f"these actions are named by {wanted}")
        position = [
            int(np.abs(values - point[axis]).argmin()) for axis, values in self.axes.items()
        ]
        return int(np.ravel_multi_index(position, self.shape))
