"""Playing one action for ever."""

import math
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from acesim.base.arrays import Integers
from acesim.base.errors import InputError, listing
from acesim.core.actions import Actions
from acesim.core.needs import Feedback, Observation
from acesim.core.rule import Rule
from acesim.kernels.steps import compiled


class Fixed(Rule):
    """Always plays the same action.

    p_j = 1 for the action named, or for the first if none is.
    """

    name = "fixed"
    learns = False

    class Parameters(Rule.Parameters):
        action: float | str | dict[str, float] | None = Field(
            None, description="The action itself: a price, a label, or a value for each axis"
        )
        position: int | None = Field(
            None, description="Or its place among the actions: 0 is the first, -1 the last"
        )

        @model_validator(mode="after")
        def _named_once(self) -> Self:
            if self.action is not None and self.position is not None:
                raise ValueError("give action or position, not both")
            return self

    parameters: Parameters

    def setup(self) -> None:
        chosen = [self._find(*trader) for trader in zip(self.names, self.actions, strict=True)]
        self.chosen = np.array(chosen)[:, None]
        self.worked_out = {"position": 0} if self.parameters.action is None else {}

    def _find(self, name: str, actions: Actions) -> int:
        wanted, position = self.parameters.action, self.parameters.position or 0
        if wanted is None:
            if not -len(actions) <= position < len(actions):
                raise InputError(
                    f'"{name}" has no position {position}; use 0 to {len(actions) - 1}'
                )
            return position % len(actions)
        if actions.labels:
            if wanted not in actions.labels:
                options = listing(actions.labels)
                raise InputError(f'"{name}" has no action "{wanted}"; choose from: {options}')
            return actions.labels.index(str(wanted))
        if isinstance(wanted, str):
            raise InputError(f'the actions of "{name}" are numbers, not labels such as "{wanted}"')
        point = wanted if isinstance(wanted, dict) else {next(iter(actions.axes)): wanted}
        nearest = actions.nearest(**point)
        if not all(math.isclose(actions.values(axis)[nearest], point[axis]) for axis in point):
            raise InputError(
                f'"{name}" has no action {wanted}; its nearest is {actions.label(nearest)}. '
                "Name that, or give the trader a list of its own"
            )
        return nearest

    @compiled
    def choose(self, observation: Observation) -> Integers:
        return self.chosen

    @compiled
    def learn(self, feedback: Feedback) -> None:
        pass

    @compiled
    def greedy(self, observation: Observation) -> Integers:
        return self.chosen.repeat(self.runs, axis=1)
