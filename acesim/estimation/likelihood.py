"""The chance that a rule gives to each observed choice, knowing all that came before it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from acesim.base.arrays import Array, Floats, Integers
from acesim.base.errors import ContractError, InputError
from acesim.base.parameters import Parameters
from acesim.cases.case import RuleChoice
from acesim.cases.terms import TermsByRound
from acesim.core.needs import Need
from acesim.core.rule import Rule
from acesim.engine.batch import Batch
from acesim.engine.group import Group
from acesim.engine.round import copied
from acesim.estimation.choices import Choices
from acesim.estimation.replay import FITTED, average_out_chance, feedback_by_round, with_subjects
from acesim.kernels.draws import Clock
from acesim.kernels.steps import Program, tracing

# A choice that a rule rules out would otherwise make every parameter equally, infinitely bad.
LEAST_CHANCE = 1e-12


def without_probabilities(kind: type[Rule]) -> InputError:
    return InputError(f'"{kind.name}" gives no probabilities, so it cannot be fitted')


def _arrays_in(message: Any) -> list[Array]:
    if isinstance(message, np.ndarray):
        return [message]
    parts = message if isinstance(message, tuple) else getattr(message, "__dict__", {}).values()
    return [array for part in parts for array in _arrays_in(part)]


class Replay:
    """The market plays the observed actions, and what it tells the rule is kept.

    That is then told again for each set of parameters, with the subjects as the batch.

    Attributes:
        seats: the traders that have the rule.
        played, counted: their actions, and which of those count, as [rounds, traders, runs].
        averaged: whether chance decides foregone payoffs, so that the rule is told their means.
    """

    def __init__(self, terms: TermsByRound, choices: Choices, rule: RuleChoice) -> None:
        case, traders = terms.case, terms.first.traders
        units = frozenset(unit for seat in choices.seats for unit in traders[seat].units)
        batch = Batch(with_subjects(case, units, rule), choices.runs)
        group = next(group for group in batch.groups if group.name == FITTED)
        sees_rivals = Need.RIVAL_ACTION in group.observes or (group.observes and case.observes)
        if not choices.has_rivals and (group.needs_foregone or sees_rivals):
            raise InputError(f'"{rule.type.name}" needs the rivals\' actions, not only the payoff')
        self._kind, self._terms, self._runs = rule.type, terms, batch.runs
        self._told = feedback_by_round(batch, choices)
        sees_more = bool(group.needs_foregone or group.observes)
        self.averaged = sees_more and average_out_chance(self._told, batch.case, choices)
        self._arrays = [_arrays_in(own[:3]) for own in self._told]
        self.seats = list(group.traders)
        self.played: Integers = choices.actions[:, group.rows]
        self.counted = np.array([own.feedback.active for own in self._told])
        self._subjects = self.counted.any(axis=0)

    def probabilities(self, parameters: Parameters) -> Iterator[Floats]:
        """[traders, actions, runs], round by round."""
        clock, market, case = Clock(self._runs), self._terms.first, self._terms.case
        choice = RuleChoice(self._kind, parameters)
        group = Group.started(FITTED, choice, self.seats, case, market, clock)
        # The steps are traced once, on arrays into which each round is copied.
        contexts, in_use, feedback = told = tuple(map(copied, self._told[0][:3]))
        targets, program = _arrays_in(told), None
        for sources in self._arrays:
            for target, source in zip(targets, sources, strict=True):
                target[...] = source
            if market is not (market := self._terms.in_round(clock.round + 1)):
                group.read_market(market)
                program = None
            rule, chances = group.rule, group.ask("probabilities", feedback.observation, contexts)
            if chances is None:
                raise without_probabilities(self._kind)
            if noise := market.parameters.noise:
                others = rule.has_action / np.maximum(rule.action_counts - 1, 1)[:, None]
                chances = (1 - noise) * chances + noise * (1 - chances) * others[:, :, None]
            yield chances
            clock.round += 1
            if program is None:
                with tracing() as trace:
                    # A rule may note something as it chooses.
                    group.propose(feedback.observation, feedback.active, contexts, in_use)
                    group.teach(feedback, contexts, in_use)
                program = Program(trace)
            program.play()

    def check(self, parameters: Parameters) -> None:
        """Weights that sum to more than 1 would make any rule the best."""
        for chances, counted in zip(self.probabilities(parameters), self.counted, strict=True):
            own = chances.swapaxes(1, 2)[counted]
            if not ((own >= 0).all() and np.allclose(own.sum(axis=1), 1)):
                raise ContractError(
                    f"{self._kind.__name__}.probabilities must be at least 0 and sum to 1 for "
                    f"each trader, and are not with {parameters}; see acesim.check_rule"
                )

    def chances(self, parameters: Parameters) -> Floats:
        """Of what was played, as [rounds, traders, runs]."""
        traders, runs = np.indices(self._subjects.shape)
        pairs = zip(self.probabilities(parameters), self.played, strict=True)
        return np.array([own[traders, played, runs] for own, played in pairs])

    def by_subject(self, chances: Floats) -> Floats:
        """Each subject's log-likelihood."""
        logs = np.log(np.fmax(chances, LEAST_CHANCE)) * self.counted
        return logs.sum(axis=0)[self._subjects]
