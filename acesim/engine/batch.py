"""The engine: a market and its rules, playing many independent runs at once."""

import copy
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from acesim.base.arrays import Array, Bools, Floats, Integers
from acesim.base.errors import ContractError, InputError
from acesim.cases.case import Case
from acesim.core import state
from acesim.core.component import Component
from acesim.core.market import Outcome, Unit, set_terms
from acesim.core.needs import Need, Observation
from acesim.core.rule import Rule
from acesim.engine.clearing import Clearing
from acesim.engine.features import features_of, owners_of_state
from acesim.engine.group import Group
from acesim.engine.observer import Observer
from acesim.engine.round import PHASES, Feature, Round, copied
from acesim.kernels.draws import Clock
from acesim.kernels.steps import Program, tracing

Override = Callable[["Batch", Integers], None]
"""Called each round with the proposed actions, [traders, runs], which it may change in place."""
Kind = TypeVar("Kind")
BEGIN, OBSERVE, CHOOSE, ACT, CLEAR, LEARN, RECORD, END = range(len(PHASES) + 1)


class Snapshot(NamedTuple):
    """A batch between two rounds. It shares nothing that the batch goes on to change."""

    runs: Integers
    rounds_played: int
    states: list[dict[str, Array]]
    terms: tuple[Any, tuple[Unit, ...]]


class Batch:
    """Runs of one case. A round is `choose`, `clear`, `learn`; `step` does all three.

    `play` plays many rounds, with no Python between steps that are compiled.

    Args:
        needs: what the caller wants worked out in every round, whether or not a rule does.
        traced: false to have Python call every method in every round, which gives the same play.

    Attributes:
        groups: each rule with its traders.
        round: the engine's own arrays, which every round overwrites.
    """

    def __init__(
        self, case: Case, runs: Iterable[int], needs: Sequence[Need] = (), traced: bool = True
    ) -> None:
        self.case, self._traced, self.clock = case, traced, Clock(np.fromiter(runs, np.int64))
        self.market = market = case.build_market()
        state.start(market, case.seed, "market", range(len(market.traders)), self.clock)
        self._take_up(features_of(case, market, self.clock, needs))

    def _take_up(self, features: list[Feature]) -> None:
        self._features, self._watchers, self._is_open = features, list[Feature](), False
        self.groups, (self.observer,) = self.find(Group), self.find(Observer)
        self._between = [f for f in features if type(f).before_block is not Feature.before_block]
        self._lay_out()

    def _lay_out(self) -> None:
        """After the arrays of state have been replaced."""
        (own,) = self.find(Clearing)
        self.round = Round(self.case, self.market, self.clock, own.actions, own.contexts)
        self._program: Program | None = None

    def find(self, kind: type[Kind]) -> list[Kind]:
        """The features of this kind that are on."""
        return [own for own in self._features if isinstance(own, kind)]

    def watch(self, *watchers: Feature) -> None:
        """Let these, and no others, add steps to every round, after all others of each phase."""
        self._watchers, self._program = list(watchers), None

    @property
    def runs(self) -> Integers:
        """The numbers of the live runs."""
        return self.clock.runs

    @property
    def rounds_played(self) -> int:
        return self.clock.round - self._is_open

    @property
    def actions(self) -> Integers:
        """[traders, runs], as last played."""
        return self.round.actions.copy()

    @property
    def _owners(self) -> list[Component]:
        return [self.market, *owners_of_state(self._features)]

    def state_bytes(self, forked: bool = False) -> int:
        """The size of one run's declared state, or of the part that a fork copies."""
        return sum(state.size(owner, forked) for owner in self._owners)

    def call(self, phase: int) -> None:
        """The steps of one phase, which run now unless they are being traced."""
        for feature in (*self._features, *self._watchers):
            getattr(feature, PHASES[phase])(self.round)

    def program(self) -> Program:
        """The steps of a round, traced when first needed."""
        if self._program is None:
            self._starts = [0]
            with tracing() as trace:
                for phase in range(END):
                    self.call(phase)
                    self._starts.append(len(trace))
            self._program = Program(trace)
        return self._program

    def _play_phases(self, first: int, end: int) -> None:
        if self._traced and (first == BEGIN or self._program is not None):
            self.program().play(self._starts[first], self._starts[end])
        else:  # also for the rest of a round in which the terms have changed
            for phase in range(first, end):
                self.call(phase)

    def _before_block(self, last: int) -> int:
        for feature in self._between:
            last = feature.before_block(self, last)
        return last

    def play(self, last: int) -> None:
        """Play up to this round, or until one after which some runs have `finished`."""
        while self.clock.round < last:
            self.round.until[0] = self._before_block(last)
            if self._traced:
                self.program().repeat(self.clock.now, self.round.until)
            else:
                self._play_phases(BEGIN, END)
            if self.finished() is not None:
                return

    def begin(self, end: int = CHOOSE) -> None:
        """Begin a round, whose actions the caller will give to `clear`."""
        self._before_block(self.clock.round + 1)
        self._play_phases(BEGIN, end)
        self._is_open = True

    def choose(self) -> Integers:
        """Begin a round, and return the rules' proposals as [traders, runs]."""
        self.begin(ACT)
        return self.round.proposals.copy()

    def clear(self, actions: Integers, exactly: bool = False) -> Outcome:
        """Play these actions, which need not be the ones proposed.

        They are subject to the market's `noise`, unless they are to be played `exactly`.
        """
        round = self.round
        if np.shape(actions) != round.actions.shape:
            raise ContractError(f"actions must be shaped [traders, runs] = {round.actions.shape}")
        round.proposals[...], round.as_given[0] = actions, exactly
        self._play_phases(ACT, LEARN)
        round.as_given[0], own = 0, round.outcome
        self._outcome = Outcome(own.payoffs.copy(), own.tallies.copy(), own.details.copy())  # type: ignore[union-attr]
        self._outcome.terminated, self._outcome.truncated = (
            copied(own.terminated),
            copied(own.truncated),
        )
        if round.foregone is not None and self.clock.round >= round.foregone_from.item():
            self._outcome.foregone_payoffs = round.foregone.copy()
        return self._outcome

    def learn(self, outcome: Outcome, only: Bools | None = None) -> None:
        """End the round. `only` limits who learns.

        An `outcome` other than the one from `clear` replaces the payoffs that they learn from.
        """
        round, changes = self.round, list[tuple[Array, Any]]()
        if outcome is not self._outcome:
            changes.append((round.outcome.payoffs, outcome.payoffs))
            if outcome.foregone_payoffs is not None:
                changes.append((round.foregone, outcome.foregone_payoffs))
        if only is not None:
            changes.append((round.taking_part, round.taking_part & only))
        self._is_open = False
        if not changes:
            return self._play_phases(LEARN, END)
        before = [own.copy() for own, _ in changes]
        for own, value in changes:
            own[...] = value
        self._play_phases(LEARN, RECORD)
        for (own, _), value in zip(changes, before, strict=True):
            own[...] = value
        self._play_phases(RECORD, END)

    def step(self, override: Override | None = None) -> Outcome:
        """Play one round of every live run."""
        actions = self.choose()
        if override is not None:
            override(self, actions)
        outcome = self.clear(actions)
        self.learn(outcome)
        return outcome

    def finished(self) -> Bools | None:
        """The runs that are over after the round just played, or None if none is."""
        return self.round.ending.copy() if self.round.ended_in.item() == self.clock.round else None

    def observations(self) -> list[Observation]:
        """What each group sees now."""
        seen = self.observer.look(self.market)
        return [copied(group.view(seen)) for group in self.groups]

    def ask(self, method: str) -> list[Any]:
        """Each group's `probabilities` or `greedy` now, in the latest contexts."""
        pairs = zip(self.groups, self.observations(), strict=True)
        return [own.ask(method, seen, self.round.contexts[own.rows]) for own, seen in pairs]

    def probabilities(self) -> list[Floats | None]:
        """By trader, the chance of each of its actions in the first run, if its rule gives them."""
        by_trader: list[Floats | None] = [None] * len(self.market.traders)
        for group, chances in zip(self.groups, self.ask("probabilities"), strict=True):
            for row, trader in enumerate(group.traders if chances is not None else ()):
                by_trader[trader] = chances[row, : self.market.action_counts[trader], 0]
        return by_trader

    def rule_of(self, trader: int, run: int = 0) -> tuple[Rule, int]:
        """The instance that served a trader in the latest round, and the trader's row in it."""
        group = next(own for own in self.groups if trader in own.traders)
        return group.rules[self.round.contexts[trader, run]], group.traders.index(trader)

    def keep_runs(self, kept: Bools) -> None:
        """Drop all other runs, so that they cost nothing more."""
        for owner in self._owners:
            state.keep_runs(owner, np.flatnonzero(kept))
        self.clock.runs = self.runs[kept]
        self._lay_out()

    def change_terms(self, parameters: Any, units: Iterable[Unit]) -> None:
        """Give the market new parameters and units. What was learned is kept.

        If the new terms cannot work, the old ones stay and InputError is raised.
        """
        before = (self.market.parameters, self.market.units)
        try:
            self._set_terms(parameters, tuple(units))
        except InputError:
            self._set_terms(*before)
            raise

    def _set_terms(self, parameters: Any, units: tuple[Unit, ...]) -> None:
        self._program = None
        set_terms(self.market, parameters, units)
        for group in self.groups:
            group.read_market(self.market)

    def snapshot(self) -> Snapshot:
        terms = (self.market.parameters, self.market.units)
        return Snapshot(self.runs, self.rounds_played, [*map(state.saved, self._owners)], terms)

    def restore(self, snapshot: Snapshot) -> None:
        """Go back to a snapshot, with the runs that were live then."""
        self.clock.runs, self.clock.round, self._is_open = *snapshot[:2], False
        for owner, saved in zip(self._owners, snapshot.states, strict=True):
            state.restore(owner, saved)
        if snapshot.terms != (self.market.parameters, self.market.units):
            self._set_terms(*snapshot.terms)
        self._lay_out()

    def fork(self, runs: Bools | Integers | None = None) -> "Batch":
        """A quick copy of some runs, by mask or by place, in which to try something out.

        It has no events, and its terms must not be changed. It shares state that `stays`.
        """
        kept = np.arange(len(self.runs))[slice(None) if runs is None else runs]
        twin = copy.copy(self)
        twin.clock = clock = Clock(self.runs[kept], self.clock.round)
        twin.market = state.fork(self.market, clock, kept)
        features: list[Feature] = []
        for own in self._features:
            features += filter(None, [own.forked(features, clock, kept)])
        twin._take_up(features)
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """A copy of a view is no view of the copy, so a copy is traced afresh."""
        return {**vars(self), "_program": None}
