"""The engine: a market and its rules, playing many independent runs at once."""

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from acesim.core.arrays import Array, Bools, Floats, Integers
from acesim.core.case import Case
from acesim.core.component import Component
from acesim.core.draws import Clock, Draws
from acesim.core.errors import Fault, InputError
from acesim.core.market import Outcome, Unit
from acesim.core.needs import OBSERVED, Feedback, Need
from acesim.engine.group import Group
from acesim.engine.guards import check_actions, check_foregone, check_outcome
from acesim.engine.memory import Memory
from acesim.engine.noise import trembled
from acesim.engine.observer import Observer
from acesim.engine.revisions import Revisions
from acesim.engine.stability import Stability

Override = Callable[["Batch", Integers], None]
"""Called each round with the proposed actions, [traders, runs], which it may change in place."""


@dataclass(frozen=True)
class Snapshot:
    """A batch between two rounds. It shares nothing that the batch goes on to change."""

    runs: Integers
    rounds_played: int
    actions: Integers
    states: list[dict[str, Array]]
    terms: tuple[Any, tuple[Unit, ...]]


class Batch:
    """Runs of one case. A round is `choose`, `clear`, `learn`; `step` does all three.

    Attributes:
        groups: each rule with its traders. Where the market has bands, each has rules of its own
            in `by_band`, and these are those of the latest round's.
        free: [traders, runs], who may change action in the round that has begun.
        foregone_from: the first round whose Outcome has foregone payoffs.
    """

    def __init__(self, case: Case, runs: Iterable[int], also_observed: Sequence[Need] = ()) -> None:
        self.case, self._also_observed = case, also_observed
        self._all_runs = np.fromiter(runs, np.int64)
        self.reset()

    def reset(self) -> None:
        """Go back to before the first round, with every run live."""
        self.clock = Clock(self._all_runs)
        self.rounds_played = 0
        self.market = self.case.build_market()
        traders = len(self.market.traders)
        self.market.start(self.clock, self._draws("market", range(traders)))
        self.by_band = [self._start_rules(band) for band in range(self.market.bands)]
        self.band, self.groups = 0, self.by_band[0]
        self._events = {event.round: event for event in self.case.events}
        asked = set(self._also_observed).union(*(group.observes for group in self.groups))
        observed = [need for need in OBSERVED if need in asked]
        self._memory = None
        if self.market.observed_digits() and self.market.parameters.memory:
            self._memory = Memory(self.market, with_digits=Need.FEATURES in observed)
            self._memory.start(self.clock, self._draws("memory", range(traders)))
        self.observer = Observer(self.market, self._memory, observed)
        self._noise = self._draws("noise", range(traders))
        self.actions: Integers = np.zeros((traders, len(self.runs)), np.int64)
        self._most_actions = int(self.market.action_counts.max())
        self._needs_foregone = any(group.needs_foregone for group in self.groups)
        self.foregone_from: float = 1 if self._needs_foregone else math.inf
        # Where no rule needs them, they are for regret or for a caller, and so for all.
        self._wanted = np.full(traders, self.case.regret or not self._needs_foregone)
        for group in self.groups:
            self._wanted[group.rows] |= group.needs_foregone
        self._revisions = None
        if self.market.parameters.revision_probability < 1:
            self._revisions = Revisions(self.market, self._needs_foregone)
            self._revisions.start(self.clock, self._draws("revision", range(traders)))
        self.stability: Stability | None = None
        self._runs_changed()
        if self.case.stop_when_stable:
            self.stability = Stability(self.all_groups, self.case)
            self.stability.start(self.clock, self._draws("stability", ()))

    def _draws(self, owner: str, traders: Iterable[int]) -> Draws:
        return Draws(self.case.seed, owner, np.fromiter(traders, np.int64), self.clock)

    def _start_rules(self, band: int) -> list[Group]:
        members: dict[str, list[int]] = {}
        for index, trader in enumerate(self.market.traders):
            members.setdefault(trader.rule, []).append(index)
        groups, faults = [], []
        for name, traders in members.items():
            rule = self.case.new_rule(self.case.rules[name], self.market, band)
            try:
                rule.read_market(self.market, traders)
                # All rules draw under one owner, so that cases that differ in rule stay paired.
                rule.start(self.clock, self._draws("rule", traders))
            except InputError as error:
                faults += [Fault(f"rules.{name}", str(fault)) for fault in error.faults]
            groups.append(Group(name, rule, traders))
        if faults:
            raise InputError(faults)
        return groups

    @property
    def runs(self) -> Integers:
        """The numbers of the live runs."""
        return self.clock.runs

    @property
    def all_groups(self) -> list[Group]:
        return [group for groups in self.by_band for group in groups]

    @property
    def may_stop(self) -> bool:
        """Whether a run can end before the last round."""
        return self.market.may_finish or self.stability is not None

    @property
    def _components(self) -> list[Component]:
        optional = filter(None, (self._revisions, self._memory, self.stability))
        return [self.market, *(group.rule for group in self.all_groups), *optional]

    def state_bytes(self) -> int:
        """The size of one run's declared state."""
        return sum(component.state_bytes() for component in self._components)

    def bytes_touched(self) -> int:
        """How much of that a round reads."""
        return sum(component.bytes_touched() for component in self._components)

    def bytes_forked(self) -> int:
        """How much of it a fork copies."""
        return sum(component.bytes_forked() for component in self._components)

    def choose(self) -> Integers:
        """Begin a round, and return the rules' proposals as [traders, runs]."""
        if event := self._events.get(self.rounds_played + 1):
            self.change_terms(*event.applied(self.market.parameters, self.market.units))
        self.observe()
        self.clock.round = self.rounds_played + 1
        active = self.market.begin_round()
        if len(self.by_band) > 1:
            self.turn_to(self.market.band())
        self._active = self._everyone if active is None else np.ascontiguousarray(active)
        free = self._active if self._revisions is None else self._active & self._revisions.due
        self.free = free
        actions = np.empty(self.actions.shape, np.int64)
        for group in self.groups:
            group.rule.active = free[group.rows]
            group.propose(actions)
        if free is not self._everyone and self.rounds_played:
            np.copyto(actions, self.actions, where=~free)
        return actions

    def clear(self, actions: Integers, exactly: bool = False) -> Outcome:
        """Play these actions, which need not be the ones proposed.

        They are subject to the market's `noise`, unless they are to be played `exactly`.
        """
        check_actions(self.market, actions, self.actions.shape)
        self.actions = actions = actions if exactly else self.with_noise(actions)
        foregone = self._foregone(actions) if self.clock.round >= self.foregone_from else None
        outcome = self.market.clear(actions)
        check_outcome(self.market, outcome, actions.shape)
        outcome.foregone_payoffs = foregone
        if self._memory is not None:
            self._memory.remember(actions, outcome)
        if outcome.details is None:
            outcome.details = outcome.payoffs[None]
        return outcome

    def with_noise(self, actions: Integers) -> Integers:
        """What these choices come out as in the round that has begun."""
        if not (noise := self.market.parameters.noise):
            return actions
        draws = self._noise.uniform("noise")
        return trembled(actions, self.market.action_counts, self.free, noise, draws)

    def _foregone(self, actions: Integers) -> Floats:
        self.market.foregone_wanted = self._wanted
        foregone = np.asarray(self.market.foregone_payoffs(actions), float)
        self.market.foregone_wanted = True
        check_foregone(self.market, foregone, (len(actions), self._most_actions, actions.shape[1]))
        return foregone

    def learn(
        self, outcome: Outcome, only: Bools | None = None, payoffs: Floats | None = None
    ) -> None:
        """End the round. `only` limits who learns, and `payoffs` replaces what they learn from."""
        active = self._active if outcome.active is None else np.ascontiguousarray(outcome.active)
        if only is not None:
            active = active & only
        if payoffs is None:
            payoffs = outcome.payoffs
        terminated = self._no_runs if outcome.terminated is None else outcome.terminated
        truncated = self._no_runs if outcome.truncated is None else outcome.truncated
        latest = foregone = outcome.foregone_payoffs if self._needs_foregone else None
        rounds = self._one_round
        if self._revisions is not None:
            active, payoffs, foregone, rounds = self._revisions.review(active, payoffs, latest)
        seen = self.observer.look()
        for group in self.groups:
            rows, before = group.rows, group.observation
            after = group.view(seen) if group.observes else before
            feedback = Feedback(
                self.actions[rows],
                payoffs[rows],
                active[rows],
                before,
                after,
                terminated,
                truncated,
                rounds[rows],
            )
            if group.needs_foregone:
                group.add_foregone(feedback, foregone, latest)
            try:
                group.rule.learn(feedback)
            except Exception as error:
                group.explain(error)
                raise
            group.observation = after
        self.rounds_played += 1
        if self.stability is not None:
            self.stability.update()
        if outcome.terminated is not None or outcome.truncated is not None:
            ended = terminated | truncated
            if ended.any():
                self.market.restart(ended)
                self._stale = True

    def step(self, override: Override | None = None) -> Outcome:
        """Play one round of every live run."""
        actions = self.choose()
        if override is not None:
            override(self, actions)
        outcome = self.clear(actions)
        self.learn(outcome)
        return outcome

    def step_with(self, choose: Callable[["Batch"], Integers]) -> Outcome:
        """One round of the actions that `choose` gives, from which nobody learns."""
        self.observe()
        self.clock.round = self.rounds_played = self.rounds_played + 1
        self.market.begin_round()
        actions, self._stale = choose(self), True
        return self.clear(actions, exactly=True)

    def may_end_by(self, round: int) -> bool:
        """False if no live run can have ended by that round."""
        if self.market.may_finish or round >= self.case.rounds:
            return True
        if self.stability is None or round < self.stability.earliest_end:
            return False
        self.stability.last_change()
        return round >= self.stability.earliest_end

    def finished(self, outcome: Outcome) -> Bools | None:
        """The runs that are over after this outcome, or None if none is."""
        over, stability = outcome.finished, self.stability
        if stability is not None and stability.allows_end_after(self.rounds_played):
            stable = stability.last_change() <= self.rounds_played - stability.window
            over = stable if over is None else over | stable
        return over if over is not None and over.any() else None

    def turn_to(self, band: int) -> None:
        """Let the rules of this band take over, with what the last ones saw."""
        for old, new in zip(self.groups, self.by_band[band], strict=True):
            new.observation = old.observation
        self.band, self.groups = band, self.by_band[band]

    def observe(self) -> None:
        """Bring every group's observation up to date, if the last round has not."""
        if self._stale:
            seen = self.observer.look()
            for group in self.groups:
                group.observation = group.view(seen)
            self._stale = False

    def keep_runs(self, kept: Bools) -> None:
        """Drop all other runs, so that they cost nothing more."""
        for component in self._components:
            component.keep_runs(np.flatnonzero(kept))
        self.actions = np.ascontiguousarray(self.actions[:, kept])
        self.clock.runs = self.runs[kept]
        self._runs_changed()

    def _runs_changed(self) -> None:
        self._everyone: Bools = np.ones(self.actions.shape, bool)
        self._one_round: Floats = np.broadcast_to(1.0, self.actions.shape)
        self._no_runs: Bools = np.zeros(len(self.runs), bool)
        self._stale = True
        if self.stability is not None:
            self.stability.earliest_end = 0

    def change_terms(self, parameters: Any, units: Iterable[Unit]) -> None:
        """Give the market new parameters and units between rounds. What was learned is kept.

        If the new terms cannot work, the old ones stay and InputError is raised.
        """
        before = (self.market.parameters, self.market.units)
        try:
            self._set_terms(parameters, tuple(units))
        except InputError:
            self._set_terms(*before)
            raise

    def _set_terms(self, parameters: Any, units: tuple[Unit, ...]) -> None:
        self.market.set_terms(parameters, units)
        for group in self.all_groups:
            group.rule.read_market(self.market, group.traders)
        self._stale = True

    def snapshot(self) -> Snapshot:
        states = [component.copy_state() for component in self._components]
        terms = (self.market.parameters, self.market.units)
        return Snapshot(self.runs, self.rounds_played, self.actions.copy(), states, terms)

    def restore(self, snapshot: Snapshot) -> None:
        """Go back to a snapshot, with the runs that were live then."""
        self.clock.runs = snapshot.runs
        self.clock.round = self.rounds_played = snapshot.rounds_played
        self.actions = snapshot.actions.copy()
        for component, state in zip(self._components, snapshot.states, strict=True):
            component.restore_state(state)
        if snapshot.terms != (self.market.parameters, self.market.units):
            self._set_terms(*snapshot.terms)
        self._runs_changed()

    def fork(self, runs: Bools | Integers | None = None) -> "Batch":
        """A quick copy of some runs, by mask or by place, in which to try something out.

        It has no events, and its terms must not be changed. It shares state that `stays`.
        """
        kept = np.arange(len(self.runs))[slice(None) if runs is None else runs]
        twin = copy.copy(self)
        twin.clock = clock = Clock(self.runs[kept], self.clock.round)
        twin.market, twin.actions = self.market.fork(clock, kept), self.actions[:, kept]
        twin._memory = self._memory and self._memory.fork(clock, kept)
        twin.observer = Observer(twin.market, twin._memory, self.observer.needs)
        twin.by_band = [
            [Group(own.name, own.rule.fork(clock, kept), own.traders) for own in groups]
            for groups in self.by_band
        ]
        twin.groups, twin._noise = twin.by_band[self.band], self._noise.on(clock)
        twin._revisions = self._revisions and self._revisions.fork(clock, kept)
        twin._events, twin.stability = {}, None
        twin.foregone_from = 1 if self._needs_foregone else math.inf
        twin._runs_changed()
        return twin

    def copy(self) -> "Batch":
        """An independent batch in the same state."""
        return copy.deepcopy(self, {id(self.case): self.case})
