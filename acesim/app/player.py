"""Plays and draws in a thread of its own, so that the page can always be used."""

import threading
import time
import traceback
from collections.abc import Callable
from typing import NamedTuple

from acesim.app.many_runs import ManyRuns
from acesim.app.stage import Shown, Stage
from acesim.scenario.scenario import Scenario

SPEEDS = [digit * 10**power for power in range(7) for digit in (1, 2, 5)]  # rounds a second
SECONDS_OF_A_RUN = 10
SECONDS_OF_A_FRAME, LONGEST_FRAME = 1 / 12, 0.3


def usual_speed(spec: Scenario) -> int:
    wanted = spec.cases[0].planned_rounds / SECONDS_OF_A_RUN
    return next((speed for speed in SPEEDS if speed >= wanted), SPEEDS[-1])


class State(NamedTuple):
    """What the page shows of play. It `is_busy` while it only waits for the many runs."""

    shown: Shown | None = None
    is_moving: bool = False
    is_paced: bool = False
    can_play: bool = False
    is_busy: bool = False
    status: str = ""
    failure: str = ""


class Player:
    """Its methods return at once. `on_state` is called from its thread, once for each frame."""

    def __init__(self, spec: Scenario, round: int = 0) -> None:
        self.state, self.speed = State(), usual_speed(spec)
        self.on_state: Callable[[State], None] = lambda state: None
        self.stage: Stage | None = None
        self._many: ManyRuns | None = None
        self._woken, self._is_open, self._is_playing = threading.Event(), True, False
        self._lock, self._owed = threading.Lock(), 0.0  # a part of a round
        self.load(spec, round)

    def start(self) -> None:
        threading.Thread(target=self._work, daemon=True).start()

    def close(self) -> None:
        self._is_open = False
        self._woken.set()

    def load(self, spec: Scenario, round: int = 0) -> None:
        """Play this scenario in place of the other, and at full speed up to `round`."""
        with self._lock:
            self._spec, self._goal, self._reached = spec, round, round
        self._woken.set()

    @property
    def round(self) -> int:
        """The last that was shown, or the one to which a replay is on its way."""
        return self._reached

    def play(self) -> None:
        self._is_playing = True
        self._woken.set()

    def pause(self) -> None:
        """It stops play, or else a skip or a replay. So play that is paused keeps its round."""
        self._is_playing, self._goal = False, self._goal * self._is_playing
        self._woken.set()

    def skip(self, rounds: int) -> None:
        """At full speed."""
        self._goal = max(self._goal, self._reached) + rounds
        self._woken.set()

    def _work(self) -> None:
        self._began = time.monotonic()
        while self._is_open:
            self._woken.clear()
            try:
                self.state = self._frame()
            except Exception as error:  # of a user's own rule, market or picture
                traceback.print_exc()
                self.state = State(self.state.shown, failure=f"It cannot be shown: {error}")
            self.on_state(self.state)
            self._woken.wait(self._seconds_to_wait())
        if self._many:
            self._many.cancel()

    def _seconds_to_wait(self) -> float | None:
        if not self.state.is_moving:
            return None
        seconds = max(SECONDS_OF_A_FRAME, (1 - self._owed) / self.speed)
        return self._began + seconds - time.monotonic() if self.state.is_paced else 0.0

    def _rounds_due(self) -> int:
        """Since the last frame, at the speed of play."""
        before, self._began = self._began, time.monotonic()
        if not (self._is_playing and self.state.is_paced):
            return 0
        rounds, self._owed = divmod(self._owed + self.speed * (self._began - before), 1)
        return int(rounds)

    def _frame(self) -> State:
        spec, due = self._spec, self._rounds_due()
        if self.stage is None or self._many is None or self.stage.spec is not spec:
            if self._many:
                self._many.cancel()
            self.stage, self._many, due = Stage(spec), ManyRuns(spec, self._woken.set), 0
        stage, many = self.stage, self._many
        stage.play(max(self._goal, stage.round + due), LONGEST_FRAME)
        with self._lock:
            if spec is self._spec:  # or else the next frame is of the new one
                self._reached = max(self._reached * bool(self._goal), stage.round)
                if not stage.can_play:
                    self._is_playing, self._goal = False, 0
        hurries = stage.round < self._goal
        is_moving = self._is_playing or hurries
        until, has_runs = (
            0 if stage.has_converged else stage.round,
            stage.round and not stage.failure,
        )
        is_behind = bool(has_runs) and many.is_behind(until)
        if is_behind and not hurries:
            many.follow(until, at_rest=not is_moving)
        return State(
            stage.draw(many.spreads),
            is_moving,
            is_paced=self._is_playing and not hurries,
            can_play=stage.can_play,
            is_busy=is_behind and not is_moving,
            status=stage.status,
            failure=stage.failure or (many.failure and f"Another run failed: {many.failure}"),
        )
