"""What the market told the subjects after each round, as far as their table can say."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from acesim.base.arrays import Floats, Integers
from acesim.base.errors import InputError
from acesim.cases.case import Case, RuleChoice
from acesim.core.needs import Feedback
from acesim.engine.batch import Batch
from acesim.engine.group import Group
from acesim.engine.round import Feature, Round, copied
from acesim.estimation.choices import Choices
from acesim.kernels.steps import in_python
from acesim.rules.fixed import Fixed

FITTED, GIVEN = "fitted", "given"
# Replays under other seeds. If the first few agree with the scenario's own, chance plays no part.
REPLAYS, REPLAYS_TO_FIND_CHANCE = 64, 3
# How near a replay's payoff must be to the table's to count, in standard deviations of the table's.
NEARNESS = 0.1
NO_COINCIDENCE = 10  # payoffs that one seed gets right and another wrong
LEAST_WEIGHT = 1e-12  # so that where no replay is near, all count alike


class RoundFeedback(NamedTuple):
    """One round, for the traders whose rule is fitted."""

    contexts: Integers
    in_use: Integers
    feedback: Feedback  # with the table's payoffs, if it has them
    paid: Floats  # by the market in this replay


def with_subjects(
    case: Case, units: frozenset[int] = frozenset(), rule: RuleChoice | None = None
) -> Case:
    """These units have the rule. All other actions are given, so their rule does not matter."""
    seated = tuple(
        replace(unit, keys=unit.keys.model_copy(update={"rule": FITTED if own in units else GIVEN}))
        for own, unit in enumerate(case.units)
    )
    rules = {GIVEN: RuleChoice(Fixed, Fixed.Parameters())} | ({FITTED: rule} if rule else {})
    return replace(case, units=seated, rules=rules, stop_when_stable=None, regret=False)


def under_other_seeds(case: Case, count: int) -> Iterator[Case]:
    return (replace(case, seed=case.seed + later) for later in range(1, count + 1))


def replayed(batch: Batch, choices: Choices) -> Iterator[Floats]:
    """Play the table's actions, and after each round give what the market paid."""
    for round, actions in enumerate(choices.actions):
        batch.choose()
        outcome = batch.clear(actions, exactly=True)
        paid = outcome.payoffs
        if choices.payoffs is not None:
            outcome = replace(outcome, payoffs=choices.payoffs[round])
        batch.learn(outcome, choices.counted[round])
        yield paid


class _Listener(Feature):
    def __init__(self, group: Group) -> None:
        self.group, self.heard = group, list[tuple[Integers, Integers, Feedback]]()

    def learn(self, round: Round) -> None:
        told = self.group.share(round.contexts), round.in_use, self.group.feedback(round)
        in_python(lambda: self.heard.append(tuple(map(copied, told))))


def feedback_by_round(batch: Batch, choices: Choices) -> list[RoundFeedback]:
    """The market plays the table's actions, and the fitted rule's feedback is kept."""
    batch.watch(listener := _Listener(next(own for own in batch.groups if own.name == FITTED)))
    rows = listener.group.rows
    return [RoundFeedback(*listener.heard.pop(), paid[rows]) for paid in replayed(batch, choices)]


def average_out_chance(told: list[RoundFeedback], case: Case, choices: Choices) -> bool:
    """Give each foregone payoff its mean, given the subject's own payoff; false if none needs it.

    A table does not say how a tie that never happened would have fallen. Fresh draws in its place
    would be noise that the subject never saw, and would pull `imagination` towards 0.
    """
    given = np.array([own.feedback.payoff for own in told])
    active = np.array([own.feedback.active for own in told])
    width = NEARNESS * given[active].std() or 1e-9
    reproduced = np.allclose(np.array([own.paid for own in told])[active], given[active])
    first, sums, weights = _foregone(told), np.zeros(()), np.zeros(())
    by_chance = False
    for replay, other in enumerate(under_other_seeds(case, REPLAYS), 1):
        again = feedback_by_round(Batch(other, choices.runs), choices)
        _check_seen_alike(told, again, case)
        foregone, paid = _foregone(again), np.array([own.paid for own in again])
        if reproduced and (~np.isclose(paid, given))[active].sum() >= NO_COINCIDENCE:
            return False  # the table was simulated under this very seed, so its draws are known
        by_chance |= not np.array_equal(first, foregone)
        if replay == REPLAYS_TO_FIND_CHANCE and not by_chance:
            return False
        weight = np.exp(-0.5 * ((paid - given) / width) ** 2)[:, :, None] + LEAST_WEIGHT
        sums, weights = sums + weight * foregone, weights + weight
    for own, mean in zip(told, sums / weights, strict=True):
        own.feedback.foregone_payoffs = own.feedback.latest_foregone_payoffs = mean
    return True


def _foregone(told: list[RoundFeedback]) -> Floats:
    """[rounds, traders, actions, runs]; one number for a rule that needs none."""
    if told[0].feedback.foregone_payoffs is None:
        return np.zeros(())
    return np.array([own.feedback.foregone_payoffs for own in told])


def _check_seen_alike(told: list[RoundFeedback], again: list[RoundFeedback], case: Case) -> None:
    # What is remembered from before the first round is drawn at random.
    for pair in list(zip(told, again, strict=True))[dict(case.market_parameters)["memory"] :]:
        seen = (vars(own.feedback.observation).values() for own in pair)
        if not all(map(np.array_equal, *seen)):
            raise InputError(
                f'"{case.rules[FITTED].type.name}" cannot be fitted here: what it observes depends '
                "on chance, and the table does not say what chance did"
            )
