"""The scenario keys of a matrix game."""

import math
from typing import Any

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError, ValidationInfo, field_validator

from acesim.base import limits
from acesim.base.arrays import Floats
from acesim.base.parameters import Name
from acesim.core.actions import Actions
from acesim.core.market import Market

Choices = tuple[str, ...] | tuple[float, ...]


def _is_number(value: Any) -> bool:
    number = isinstance(value, int | float) and not isinstance(value, bool)
    return number and abs(value) <= limits.MAGNITUDE


def _choices(given: Any) -> Choices:
    if not isinstance(given, list | tuple) or not given:
        raise ValueError('must be a list such as ["C", "D"], or one such list for each player')
    if len(given) > limits.ACTIONS:
        raise ValueError(f"lists too many; the limit is {limits.ACTIONS:,}")
    if not all(map(_is_number, given)):
        try:
            TypeAdapter(tuple[Name, ...]).validate_python(given)
        except ValidationError:
            raise ValueError("must be all numbers, or all short names in quotes") from None
    if len(set(given)) < len(given):
        raise ValueError("lists an action twice")
    return tuple(given)


def by_player(actions: tuple[Any, ...], players: int) -> tuple[Choices, ...]:
    return actions if isinstance(actions[0], tuple) else (actions,) * players


def labels_of(choices: Choices) -> list[str]:
    return [each if isinstance(each, str) else f"{each:.10g}" for each in choices]


def _checked(table: Any, shape: list[int], place: str, depth: int = 0) -> Any:
    """The table as tuples, or the first place at which it departs from `shape`."""
    if depth == len(shape):
        if not _is_number(table):
            raise ValueError(f"{place} must be a number within ±{limits.MAGNITUDE:g}")
        return float(table)
    if not isinstance(table, list | tuple) or len(table) != shape[depth]:
        each = "player" if depth == len(shape) - 1 else f"action of player {depth + 1}"
        raise ValueError(f"{place} must be a list of {shape[depth]}: one for each {each}")
    return tuple(_checked(t, shape, f"{place}[{i}]", depth + 1) for i, t in enumerate(table, 1))


class GameParameters(Market.Parameters):
    actions: tuple[Any, ...] = Field(
        min_length=1,
        description="Names or numbers that all players choose among, or a list for each player",
    )
    payoffs: tuple[Any, ...] = Field(
        min_length=1,
        description="[first player's action][second's]... = [first player's payoff, second's, ...]",
    )

    @field_validator("actions")
    @classmethod
    def _shared_or_own(cls, actions: tuple[Any, ...]) -> tuple[Any, ...]:
        own = isinstance(actions[0], list | tuple)
        return tuple(map(_choices, actions)) if own else _choices(actions)

    @field_validator("payoffs")
    @classmethod
    def _fit_the_actions(cls, payoffs: tuple[Any, ...], info: ValidationInfo) -> tuple[Any, ...]:
        if "actions" not in info.data:
            return payoffs
        depth, cell = 0, payoffs
        while isinstance(cell, list | tuple) and cell:
            depth, cell = depth + 1, cell[0]
        counts = [len(each) for each in by_player(info.data["actions"], max(2, depth - 1))]
        if len(counts) < 2:
            raise ValueError("a game needs two or more players")
        if math.prod(counts) > limits.CELLS_OF_A_GAME:
            raise ValueError(f"has past the limit of {limits.CELLS_OF_A_GAME:,} cells")
        return _checked(payoffs, [*counts, len(counts)], "payoffs")

    def table(self) -> Floats:
        """[player, first player's action, second's, ...]."""
        return np.moveaxis(np.array(self.payoffs), -1, 0)

    def actions_of(self, players: int) -> list[Actions]:
        return [
            Actions.labelled(labels_of(own))
            if isinstance(own[0], str)
            else Actions.grid(number=own)
            for own in by_player(self.actions, players)
        ]

    def cooperative_action(self) -> int:
        """The place of the action that pays two players most when both choose it."""
        return int(self.table().sum(axis=0).diagonal().argmax())
