"""Genes name an action by how far along each axis it lies, so traders can share them."""

from collections.abc import Sequence

import numpy as np

from acesim.base.arrays import Floats, Integers
from acesim.core.actions import Actions
from acesim.kernels.kernel import inner_kernel
from acesim.kernels.steps import step


@inner_kernel
def _action(position: Floats, counts: Integers) -> int:
    action = 0
    for axis, count in enumerate(counts):
        action = action * count + int(min(max(position[axis] * count, 0.0), count - 1))
    return action


@step
def _actions(positions: Floats, counts: Integers, actions: Integers) -> None:
    for trader in range(len(actions)):
        for run in range(actions.shape[1]):
            actions[trader, run] = _action(positions[trader, run], counts[trader])


class Positions:
    """A position runs from 0 to 1, and each action on the axis has an equal stretch of it."""

    def __init__(self, actions: Sequence[Actions]) -> None:
        self._actions, self._words = actions, dict[tuple[int, int], str]()
        self.axes = max(len(own.shape) for own in actions)
        padded = [own.shape + (1,) * (self.axes - len(own.shape)) for own in actions]
        self.counts: Integers = np.array(padded)  # [traders, axes]

    def actions(self, positions: Floats) -> Integers:
        """From [traders, runs, axes]."""
        _actions(positions, self.counts, actions := np.empty(positions.shape[:2], np.int64))
        return actions

    def labels(self, positions: Floats, trader: int) -> list[str]:
        """One trader's actions in words, from [any, axes]."""
        actions = [_action(own, self.counts[trader]) for own in np.ascontiguousarray(positions)]
        for action in actions:
            if (trader, action) not in self._words:  # many runs end on the same few
                self._words[trader, action] = self._actions[trader].label(action)
        return [self._words[trader, action] for action in actions]


@step
def look_up(genes: Floats, numbers: Integers, entries: Integers, width: int, out: Floats) -> None:
    """The start of an entry of each candidate on trial, whose entries are `width` genes long."""
    for trader in range(len(out)):
        for run in range(out.shape[1]):
            own = genes[trader, run, np.uint64(numbers[trader, run])]
            for gene in range(out.shape[2]):
                out[trader, run, gene] = own[np.uint64(entries[trader, run] * width + gene)]
