"""Holds a table's payoffs against the scenario's.

A rule that learned from payoffs in cents, beside foregone payoffs in dollars, would be fitted
without complaint, and wrongly.
"""

import math
from collections.abc import Iterator

import numpy as np

from acesim.base.arrays import Bools, Floats
from acesim.base.errors import Fault
from acesim.cases.case import Case
from acesim.cases.terms import TermsByRound
from acesim.engine.batch import Batch
from acesim.estimation.choices import Choices
from acesim.estimation.columns import Table, how_to_name
from acesim.estimation.replay import (
    REPLAYS_TO_FIND_CHANCE,
    replayed,
    under_other_seeds,
    with_subjects,
)

# A share of the largest payoff, which allows for rounding.
TOLERANCE = 0.01
# Where chance decides a tie, a payoff is impossible only if none of so many replays gives it. They
# miss a possible one in at most 2.2% of ties: the largest value of p (1 − p)¹⁶.
REPLAYS, SHARE_UNEXPLAINED, STANDARD_ERRORS = 16, 0.05, 4


def check_payoffs(table: Table, terms: TermsByRound, choices: Choices) -> None:
    """Against what the actions pay; or without the rivals' actions, against the bounds."""
    given, case = choices.payoffs, with_subjects(terms.case)
    if given is None:
        _check_left_to_no_chance(table, case, choices)
        return
    if choices.has_rivals:
        wrong, paid = _unexplained(case, choices, given)
        what = "pays {:g} for these actions"
        otherwise = f"leave the column out with {how_to_name('payoff')}"
    else:
        ends = np.array([_bounds(terms, round + 1) for round in range(len(given))])
        paid = given.clip(ends[:, 0, :, None], ends[:, 1, :, None])
        wrong = _differ(given, paid, choices.counted)
        what, otherwise = "pays nothing beyond {:g}", "widen its payoffs"
    if wrong.any():
        first = choices.rows[wrong].argmin()
        problem = (
            f"is {given[wrong][first]:g}, but the scenario {what.format(paid[wrong][first])}; "
            f"{wrong.sum():,} of {choices.counted.sum():,} payoffs disagree. Give each round's own "
            f"payoff in the scenario's units, correct the scenario or the roles, or {otherwise}"
        )
        place = table.place(choices.rows[wrong][first], table.headers["payoff"][0])
        raise table.refusal([Fault(place, problem)])


def _bounds(terms: TermsByRound, round: int) -> Floats:
    market = terms.in_round(round)
    return np.array([np.broadcast_to(end, len(market.traders)) for end in market.payoff_bounds()])


def _differ(given: Floats, paid: Floats, counted: Bools) -> Bools:
    rounded = (given[counted] % 1 == 0).all() and (paid[counted] % 1 != 0).any()
    slack = max(TOLERANCE * np.abs(paid[counted]).max(), 0.5 * rounded)
    return counted & (np.abs(given - paid) > slack)


def _paid(case: Case, choices: Choices) -> Floats:
    return np.array(list(replayed(Batch(case, choices.runs), choices)))


def _replays(case: Case, choices: Choices, count: int) -> Iterator[Floats]:
    return (_paid(other, choices) for other in under_other_seeds(case, count))


def _check_left_to_no_chance(table: Table, case: Case, choices: Choices) -> None:
    paid = _paid(case, choices)
    for other in _replays(case, choices, REPLAYS_TO_FIND_CHANCE):
        if (by_chance := choices.counted & (other != paid)).any():
            problem = (
                "has a payoff that chance decided, as in a tie, so the table must give the "
                f"payoffs; name their column with {how_to_name('payoff', 'X')}"
            )
            raise table.refusal([Fault(table.place(choices.rows[by_chance].min()), problem)])


def _unexplained(case: Case, choices: Choices, given: Floats) -> tuple[Bools, Floats]:
    """Payoffs that the actions cannot have earned, and what they do earn.

    Where chance decides, some true payoffs match no replay. The first replay's own show how many.
    """
    paid, counted = _paid(case, choices), choices.counted
    wrong, unmatched = _differ(given, paid, counted), counted.copy()
    by_chance = np.zeros(paid.shape, bool)
    for other in _replays(case, choices, REPLAYS) if wrong.any() else ():
        by_chance |= counted & (other != paid)
        wrong &= _differ(given, other, counted)
        unmatched &= _differ(paid, other, counted)
    allowed = SHARE_UNEXPLAINED * counted.sum() * by_chance.any()
    if (wrong & ~by_chance).sum() > allowed:
        return wrong & ~by_chance, paid
    # The standard error of a difference between two counts of n is at most √(n / 2).
    allowed += unmatched.sum() + STANDARD_ERRORS * math.sqrt(by_chance.sum() / 2)
    return wrong & (wrong.sum() > allowed), paid
