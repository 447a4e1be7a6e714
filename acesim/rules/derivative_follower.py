"""Climbing the payoff one step at a time."""

from typing import Any, Literal

import numpy as np
from pydantic import Field, field_validator

from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.errors import InputError, listing
from acesim.base.parameters import Amounts
from acesim.core.actions import Actions
from acesim.core.needs import Feedback, Need, Observation
from acesim.core.rule import Rule, Setting
from acesim.kernels.choice import TIE
from acesim.kernels.steps import compiled, copy, step

# On a finer grid than this, the default step spans several points.
STEPS_ACROSS = 100
STEP_KEYS = ("step", "quantity_step")


@step
def _find_places(actions: Integers, active: Bools, points: Integers, places: Integers) -> None:
    """Where the actions that were played lie on each axis."""
    for trader in range(len(active)):
        for run in range(active.shape[1]):
            if active[trader, run] and len(places) == 1:
                places[0, trader, run] = actions[trader, run]
            elif active[trader, run]:
                both = divmod(actions[trader, run], points[1, trader])
                places[0, trader, run], places[1, trader, run] = both


@step
def _find_actions(places: Integers, points: Integers, actions: Integers) -> None:
    for trader in range(len(actions)):
        for run in range(actions.shape[1]):
            price, quantity = places[0, trader, run], places[1, trader, run]
            actions[trader, run] = price * points[1, trader] + quantity


@step
def _turn(
    state: Any, payoffs: Floats, active: Bools, ties: Floats, in_turn: int, moving: Bools
) -> None:
    """Change direction where the payoff fell, and mark the axes along which to move."""
    directions, last_payoff, moves_made = state
    for trader in range(len(active)):
        for run in range(active.shape[1]):
            learns, payoff = active[trader, run], payoffs[trader, run]
            fell = learns & (payoff < last_payoff[trader, run] - ties[trader])
            last_payoff[trader, run] = payoff if learns else last_payoff[trader, run]
            moves_made[trader, run] += learns
            moved = moves_made[trader, run] & 1 if in_turn else 0
            for axis in range(len(moving)):
                moving[axis, trader, run] = learns & (axis != moved or not in_turn)
            if len(moving) == 1 or in_turn:
                directions[moved, trader, run] *= 1 - 2 * fell
            elif fell:
                of_price, of_quantity = directions[0, trader, run], directions[1, trader, run]
                directions[0, trader, run], directions[1, trader, run] = of_quantity, -of_price


@step
def _walk(
    state: Any, grid: Any, sizes: Floats, draws: Floats, active: Bools, moving: Bools
) -> None:
    """Move along one axis, values[trader], to the point nearest a step away, and at least one.

    A walk stays between the first open place and the last, and turns round at those.
    """
    (places, directions, on_last_axis), (values, firsts, points) = state, grid
    for trader in range(len(places)):
        axis, last = values[trader], points[trader] - 1
        least, most = sizes[0, trader], sizes[1, trader]
        for run in range(places.shape[1]):
            place, first = places[trader, run], firsts[trader, on_last_axis[trader, run]]
            if moving[trader, run]:
                if place <= first or place >= last:
                    directions[trader, run] = 1.0 if place <= first else -1.0
                way = int(directions[trader, run])
                goal = axis[place] + way * (least + (most - least) * draws[trader, run])
                place += way
                while (
                    first < place < last and way * (2 * goal - axis[place] - axis[place + way]) > 0
                ):
                    place += way
            if active[trader, run]:
                places[trader, run] = min(max(place, first), last)


class DerivativeFollower(Rule):
    """Keeps moving the same way until its payoff falls (Greenwald and Kephart, 1999).

        p ← p + d × step,    and d ← −d after the payoff has fallen

    It turns round at the ends of its range, and starts in a random direction. With a quantity b
    as well, it moves both each round and keeps its price at or above marginal cost. Reversing
    both would hold it to one line, so after a fall it makes a quarter turn:

        (d_p, d_b) ← (d_b, −d_p)
    """

    name = "derivative-follower"
    citation = (
        "Greenwald, A. and Kephart, J. O. (1999). Shopbots and pricebots. Proceedings of the "
        "Sixteenth International Joint Conference on Artificial Intelligence, 506–511."
    )

    class Parameters(Rule.Parameters):
        step: Amounts | None = Field(
            None,
            description="How far it moves, to the nearest point of its grid: one size, or "
            "[least, most] to draw from. By default one point, or 1 to 3 with a quantity as well; "
            f"in proportion more on a grid of {2 * STEPS_ACROSS} points or more",
        )
        quantity_step: Amounts | None = Field(
            None, description="The same for its quantity, where it chooses that as well as a price"
        )
        start: float | dict[str, float] | None = Field(
            None,
            description="Its first price, or a table with a value for each axis. By default random",
        )
        moves: Literal["together", "one-at-a-time"] = Field(
            "together",
            description="With a quantity as well: move both each round, or each in turn, "
            "reversing only the one after whose move the payoff fell",
        )

        @field_validator(*STEP_KEYS)
        @classmethod
        def _is_a_size_or_a_range(cls, step: Amounts | None) -> Amounts | None:
            if isinstance(step, tuple) and (len(step) != 2 or step[0] > step[1]):
                raise ValueError("must be one size, or [least, most]")
            return step

    parameters: Parameters
    places: Integers  # [axes, traders, runs]: where it will play next
    directions: Floats  # [axes, traders, runs]
    last_payoff: Floats
    moves_made: Integers

    def needs_in(self, setting: Setting) -> frozenset[Need]:
        makes_too = list(self.actions[0].axes) == ["price", "quantity"]
        return setting.provides & {Need.MARGINAL_COST} if makes_too else frozenset()

    def read_market(self, setting: Setting) -> None:
        self._axes = list(self.actions[0].axes)
        if not 1 <= len(self._axes) <= 2:
            raise InputError(
                f'"{self.name}" needs actions along one or two numeric axes, such as prices, '
                f'which "{setting.name}" does not provide; choose another rule'
            )
        for name, actions in zip(self.names, self.actions, strict=True):
            if list(actions.axes) != self._axes:
                raise InputError(
                    f'"{self.names[0]}" chooses {listing(self._axes)}, but "{name}" chooses '
                    f"{listing(actions.axes) or 'a label'}; give each a [rules.*] table of its own"
                )
        self._points = np.array([actions.shape for actions in self.actions]).T.copy()
        self._values = np.zeros((len(self._axes), self.traders, self._points.max()))
        for trader, actions in enumerate(self.actions):
            for axis, values in enumerate(actions.axes.values()):
                self._values[axis, trader, : len(values)] = values
        if (np.diff(self._values) < 0)[self._inside()[:, :, 1:]].any():
            raise InputError(f'"{self.name}" needs each axis of actions in rising order')
        # The lowest place on the first axis that is open at each place on the last.
        self._firsts = np.zeros(self._values.shape[1:], np.int64)
        if Need.MARGINAL_COST in self.given:
            costs = self.marginal_cost
            for firsts, actions, cost in zip(self._firsts, self.actions, costs, strict=True):
                prices, count = actions.axes["price"], actions.shape[1]
                covering = prices.searchsorted(cost[:count] - TIE * np.abs(cost[:count]))
                firsts[:count] = np.minimum(covering, len(prices) - 1)
        self._steps = [self._step_range(axis) for axis in range(len(self._axes))]

    def _inside(self) -> np.ndarray:
        return np.arange(self._values.shape[2]) < self._points[:, :, None]

    def _step_range(self, axis: int) -> Floats:
        """[least or most, traders]."""
        values, gaps = self._values[axis], self._points[axis] - 1
        spacing = (values[np.arange(self.traders), gaps] - values[:, 0]) / np.maximum(gaps, 1)
        given = getattr(self.parameters, STEP_KEYS[axis])
        if given is None:
            # Rounded to the grid, half a point to three and a half is 1, 2 or 3 with equal chance.
            points = np.array([1.0, 1.0] if len(self._axes) == 1 else [0.5, 3.5])
            return points[:, None] * spacing * np.maximum(gaps // STEPS_ACROSS, 1)
        return np.full((2, self.traders), np.reshape(given, (-1, 1)), float)

    def setup(self) -> None:
        keys, axes = self.parameters, len(self._axes)
        if axes == 1 and (keys.quantity_step is not None or keys.moves != "together"):
            raise InputError(
                f"quantity_step and moves have no effect, since only {self._axes[0]} is chosen here"
            )
        self.worked_out = dict(zip(STEP_KEYS, self._steps, strict=False)) | {"start": "random"}
        self.state("places", (axes, self.traders), dtype=np.int64)
        self.state("directions", (axes, self.traders))
        self.state("last_payoff", self.traders, -np.inf)
        self.state("moves_made", self.traders, dtype=np.int64)
        for axis, name in enumerate(self._axes):
            self._check_step(axis)
            self.places[axis] = self.random.integers(f"start {name}", self._points[axis])
            self.directions[axis] = 2 * self.random.integers(f"direction {name}", 2) - 1
        first_open = np.take_along_axis(self._firsts, self.places[-1], axis=1)
        np.maximum(self.places[0], first_open, out=self.places[0])
        start = {self._axes[0]: keys.start} if isinstance(keys.start, float) else keys.start or {}
        for name, value in start.items():
            if name not in self._axes:
                raise InputError(f'start has no axis "{name}"; choose from: {listing(self._axes)}')
            starts = [self._start(*own, name, value) for own in enumerate(self.actions)]
            self.places[self._axes.index(name)] = np.array(starts)[:, None]

    def _check_step(self, axis: int) -> None:
        gaps = np.diff(self._values[axis])
        finest = gaps.min(axis=1, where=self._inside()[axis, :, 1:], initial=np.inf)
        too_fine = (self._steps[axis][1] < finest / 2) & (finest < np.inf)
        if too_fine.any():
            trader = too_fine.argmax()
            raise InputError(
                f'{STEP_KEYS[axis]} is finer than the grid of "{self.names[trader]}", whose points '
                f"are {finest[trader]:.4g} apart; take a larger step, or a finer grid"
            )

    def _start(self, trader: int, actions: Actions, axis: str, value: float) -> int:
        values = actions.axes[axis]
        if not values[0] <= value <= values[-1]:
            raise InputError(
                f'start is {value:g}, but the {axis} of "{self.names[trader]}" runs from '
                f"{values[0]:g} to {values[-1]:g}"
            )
        return int(np.abs(values - value).argmin())

    @compiled
    def choose(self, observation: Observation) -> Integers:
        actions = np.empty_like(self.moves_made)
        if len(self._axes) == 1:
            return copy(self.places[0], actions)
        _find_actions(self.places, self._points, actions)
        return actions

    @compiled
    def learn(self, feedback: Feedback) -> None:
        active, moving = feedback.active, np.empty(self.places.shape, bool)
        _find_places(feedback.action, active, self._points, self.places)
        state = self.directions, self.last_payoff, self.moves_made
        in_turn = self.parameters.moves == "one-at-a-time"
        _turn(state, feedback.payoff, active, TIE * self.payoff_range, in_turn, moving)
        # The quantity first, since it sets the lowest price.
        for axis in reversed(range(len(self._axes))):
            sizes, draws = self._steps[axis], np.zeros(active.shape)
            if (sizes[0] < sizes[1]).any():
                draws = self.random.uniform(STEP_KEYS[axis])
            firsts = np.zeros_like(self._firsts) if axis else self._firsts
            state = self.places[axis], self.directions[axis], self.places[-1]
            grid = self._values[axis], firsts, self._points[axis]
            _walk(state, grid, sizes, draws, active, moving[axis])

    @compiled
    def greedy(self, observation: Observation) -> Integers:
        return self.choose(observation)

    def describe(self, trader: int, run: int) -> str:
        places, directions = self.places[:, trader, run], self.directions[:, trader, run]
        return ", ".join(
            f"{name} = {self._values[axis, trader, places[axis]]:.10g} and "
            f"{'rising' if directions[axis] > 0 else 'falling'}"
            for axis, name in enumerate(self._axes)
        )
