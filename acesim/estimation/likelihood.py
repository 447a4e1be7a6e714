"""The chance that a rule gives to each observed choice, knowing all that came before it."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from acesim.core.arrays import Floats, Integers
from acesim.core.batch import Batch
from acesim.core.case import Case, RuleChoice
from acesim.core.draws import Clock, Draws
from acesim.core.errors import InputError
from acesim.core.market import Market
from acesim.core.needs import Feedback, Need
from acesim.core.parameters import Parameters
from acesim.core.rule import Rule
from acesim.estimation.choices import Choices
from acesim.rules.fixed import Fixed

# A choice that a rule rules out would otherwise make every parameter equally, infinitely bad.
LEAST_CHANCE = 1e-12


class Lesson(NamedTuple):
    band: int
    feedback: Feedback


def without_probabilities(kind: type[Rule]) -> InputError:
    return InputError(f'"{kind.name}" gives no probabilities, so it cannot be fitted')


def _seated(case: Case, market: Market, seats: list[int], rule: RuleChoice) -> Case:
    """Every other trader's actions are given, so its rule does not matter."""
    own = {unit for seat in seats for unit in market.traders[seat].units}
    units = tuple(
        replace(
            unit, keys=unit.keys.model_copy(update={"rule": "fitted" if place in own else "given"})
        )
        for place, unit in enumerate(case.units)
    )
    rules = {"fitted": rule, "given": RuleChoice(Fixed, Fixed.Parameters())}
    return replace(case, units=units, rules=rules, stop_when_stable=None, regret=False)


class Replay:
    """The market plays the observed actions once. What it tells the rule is then told again for
    each set of parameters, with the subjects as the batch.
    """

    def __init__(self, case: Case, market: Market, choices: Choices, rule: RuleChoice) -> None:
        batch = Batch(_seated(case, market, choices.seats, rule), range(choices.actions.shape[2]))
        own = [next(g for g in groups if g.name == "fitted") for groups in batch.by_band]
        group = own[0]
        sees_rivals = Need.RIVAL_ACTION in group.observes or (group.observes and case.observes)
        if not choices.has_rivals and (group.needs_foregone or sees_rivals):
            raise InputError(
                f'"{rule.type.name}" needs the rivals\' actions, and not only the payoff'
            )
        self._kind = rule.type
        self._seed = case.seed
        self._market = market
        self._traders = group.traders
        self._runs, self._lessons = batch.runs, list[Lesson]()
        for each in own:
            vars(each.rule)["learn"] = lambda told: self._lessons.append(
                Lesson(batch.band, copy.deepcopy(told))
            )
        for round, actions in enumerate(choices.actions):
            batch.choose()
            payoffs = None if choices.payoffs is None else choices.payoffs[round]
            batch.learn(batch.clear(actions.copy(), exactly=True), choices.counted[round], payoffs)
        self.counted = np.array([lesson.feedback.active for lesson in self._lessons])
        self.played: Integers = choices.actions[:, group.rows]
        self.action_counts: Integers = group.rule.action_counts
        self._subjects = self.counted.any(axis=0)

    def probabilities(self, parameters: Parameters) -> Iterator[Floats]:
        """[traders, actions, runs], round by round."""
        clock, rules = Clock(self._runs), []
        for _ in range(self._market.bands):
            rules.append(rule := self._kind(parameters))
            rule.read_market(self._market, self._traders)
            rule.start(clock, Draws(self._seed, "rule", np.array(self._traders), clock))
        noise, others = self._market.parameters.noise, np.maximum(self.action_counts - 1, 1)
        for band, feedback in self._lessons:
            rule = rules[band]
            chances = rule.probabilities(feedback.observation)
            if chances is None:
                raise without_probabilities(self._kind)
            if noise:
                slipped = (1 - chances) * (rule.has_action / others[:, None])[:, :, None]
                chances = (1 - noise) * chances + noise * slipped
            yield chances
            clock.round, rule.active = clock.round + 1, feedback.active
            rule.choose(feedback.observation)  # a rule may note something as it chooses
            rule.learn(feedback)

    def chances(self, parameters: Parameters) -> Floats:
        """Of what was played, as [rounds, traders, runs]."""
        traders, runs = np.indices(self._subjects.shape)
        pairs = zip(self.probabilities(parameters), self.played, strict=True)
        return np.array([own[traders, played, runs] for own, played in pairs])

    def by_subject(self, chances: Floats) -> Floats:
        """Each subject's log-likelihood."""
        logs = np.log(np.fmax(chances, LEAST_CHANCE)) * self.counted
        return logs.sum(axis=0)[self._subjects]
