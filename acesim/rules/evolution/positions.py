"""Genes name an action by how far along each axis it lies, so traders can share them."""

from collections.abc import Sequence

import numpy as np

from acesim.core.actions import Actions
from acesim.core.arrays import Floats, Integers


class Positions:
    """A position runs from 0 to 1, and each action on the axis has an equal stretch of it."""

    def __init__(self, actions: Sequence[Actions]) -> None:
        self._actions = actions
        self.axes = max(len(own.shape) for own in actions)
        padded = [own.shape + (1,) * (self.axes - len(own.shape)) for own in actions]
        self.counts: Integers = np.array(padded)  # [traders, axes]
        self._strides = self.counts[:, ::-1].cumprod(axis=1)[:, ::-1] // self.counts

    def actions(self, positions: Floats, traders: slice = slice(None)) -> Integers:
        """From [traders, any, axes]."""
        counts, strides = self.counts[traders, None], self._strides[traders, None]
        steps = np.clip(positions * counts, 0, counts - 1).astype(np.int64)
        return (steps * strides).sum(axis=-1)

    def labels(self, positions: Floats, trader: int) -> list[str]:
        """One trader's actions in words, from [any, axes]."""
        actions = self.actions(positions[None], slice(trader, trader + 1))[0].tolist()
        words = {action: self._actions[trader].label(action) for action in set(actions)}
        return [words[action] for action in actions]
