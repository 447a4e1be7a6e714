"""Holds a table's payoffs against the scenario's.

A rule that learned from payoffs in cents, beside foregone payoffs in dollars, would be fitted
without complaint, and wrongly.
"""

from dataclasses import replace

import numpy as np

from acesim.core.arrays import Bools, Floats
from acesim.core.batch import Batch
from acesim.core.case import Case
from acesim.core.errors import Fault
from acesim.estimation.choices import Choices
from acesim.estimation.columns import Table, how_to_name, place_of
from acesim.estimation.likelihood import with_subjects
from acesim.estimation.terms import Terms

# A share of the largest payoff, which allows for rounding.
TOLERANCE = 0.01
# Where chance decides a tie, a payoff is impossible only if none of so many replays gives it. They
# miss a possible one in at most 2.2% of ties: the largest value of p (1 − p)¹⁶.
REPLAYS, SHARE_UNEXPLAINED = 16, 0.05


def check_payoffs(table: Table, terms: Terms, choices: Choices) -> None:
    """Against what the actions pay; or without the rivals' actions, against the bounds."""
    given = choices.payoffs
    if given is None:
        return
    if choices.has_rivals:
        wrong, paid = _unexplained(terms.case, choices, given)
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
        place = place_of(choices.rows[wrong][first], table.headers["payoff"][0])
        raise table.refusal([Fault(place, problem)])


def _bounds(terms: Terms, round: int) -> Floats:
    market = terms.in_round(round)
    return np.array([np.broadcast_to(end, len(market.traders)) for end in market.payoff_bounds()])


def _differ(given: Floats, paid: Floats, counted: Bools) -> Bools:
    rounded = (given[counted] % 1 == 0).all() and (paid[counted] % 1 != 0).any()
    slack = max(TOLERANCE * np.abs(paid[counted]).max(), 0.5 * rounded)
    return counted & (np.abs(given - paid) > slack)


def _paid(case: Case, choices: Choices) -> Floats:
    batch, paid = Batch(case, range(choices.actions.shape[2])), []
    for actions in choices.actions:
        batch.choose()
        outcome = batch.clear(actions.copy(), exactly=True)
        paid.append(outcome.payoffs.copy())
        batch.learn(outcome)
    return np.array(paid)


def _unexplained(case: Case, choices: Choices, given: Floats) -> tuple[Bools, Floats]:
    """Payoffs that the actions cannot have earned, and what they do earn."""
    case = with_subjects(case)
    paid = _paid(case, choices)
    wrong, by_chance = _differ(given, paid, choices.counted), np.zeros(paid.shape, bool)
    for seed in range(1, REPLAYS) if wrong.any() else ():
        by_chance |= _paid(replace(case, seed=case.seed + seed), choices) != paid
    wrong &= ~by_chance
    allowed = SHARE_UNEXPLAINED * choices.counted.sum() * by_chance.any()
    return wrong & (wrong.sum() > allowed), paid
