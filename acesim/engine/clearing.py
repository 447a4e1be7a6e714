"""The market's part of a round, and the checks that let its kernels trust what they are given."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.errors import ContractError, listing
from acesim.base.registry import is_built_in
from acesim.core.component import Component
from acesim.core.market import Market, Outcome
from acesim.core.needs import Feedback, Observation
from acesim.engine.round import Feature, Round, whole
from acesim.kernels.numbering import mark_in_use
from acesim.kernels.steps import cell, copy, in_python, is_compiled, step, when

ROUNDING = 1e-9  # as a share of the largest payoff


@step
def _take(proposals: Integers, counts: Integers, actions: Integers, is_stray: Integers) -> None:
    signs = 0
    for trader in range(len(actions)):
        last = counts[trader] - 1
        for run in range(actions.shape[1]):
            actions[trader, run] = action = proposals[trader, run]
            signs |= action | (last - action)
    is_stray[0] = signs < 0


class Clearing(Component, Feature):
    """It keeps what lasts from one round to the next: the actions, and the contexts."""

    actions: Integers
    contexts: Integers

    def __init__(self, traders: int) -> None:
        self._traders = traders

    def setup(self) -> None:
        for name in ("actions", "contexts"):
            self.state(name, self._traders, dtype=np.int64)

    def begin(self, round: Round) -> None:
        self._clock.advance()
        round.free = round.taking_part = _who_takes_part(round)
        if len(round.in_use) > 1:
            _find_contexts(round)

    def act(self, round: Round) -> None:
        _take(round.proposals, round.market.action_counts, round.actions, is_stray := cell())
        with when(is_stray):
            in_python(_refuse_stray_action, round.market, round.actions)

    def clear(self, round: Round) -> None:
        market, runs = round.market, len(round.ending)
        is_ours = is_built_in(round.case.market_type.__module__)
        if is_compiled(market.clear):
            actions = (
                round.actions if is_ours else copy(round.actions, np.empty_like(round.actions))
            )
            round.outcome = outcome = _completed(market, market.clear(actions))
        else:
            shapes = (len(market.tallies), runs), (len(market.details), *round.actions.shape)
            round.outcome = outcome = Outcome(np.zeros(round.actions.shape))
            outcome.tallies, outcome.details = map(np.zeros, shapes)
            outcome.terminated, outcome.truncated = np.zeros((2, runs), bool)
            in_python(_clear_in_python, market, round.actions, outcome)
        # The bounds of acesim's own markets are tested, and slow to find.
        if not is_ours:
            due = cell(1 << (round.now.item() - 1).bit_length() if round.now.item() else 1)
            with when(round.now, due):
                in_python(_check_bounds_now_and_then, market, outcome.payoffs, due)

    def learn(self, round: Round) -> None:
        outcome, never = round.outcome, np.zeros(len(round.ending), bool)
        round.feedback = Feedback(
            action=round.actions,
            payoff=outcome.payoffs,
            active=round.taking_part,
            observation=Observation(),
            next_observation=Observation(),
            terminated=never if outcome.terminated is None else outcome.terminated,
            truncated=never if outcome.truncated is None else outcome.truncated,
            rounds=np.ones(round.actions.shape),
            foregone_payoffs=round.foregone,
        )


def _who_takes_part(round: Round) -> Bools:
    method, shape = round.market.begin_round, round.actions.shape
    if type(round.market).begin_round is Market.begin_round:
        return round.everyone
    if is_compiled(method):
        given = method()
        return round.everyone if given is None else whole(method, given, shape, bool)
    taking_part = np.ones(shape, bool)

    def begin() -> None:
        taking_part[...] = True if (given := method()) is None else given

    in_python(begin)
    return taking_part


def _find_contexts(round: Round) -> None:
    method = round.market.context
    if not is_compiled(method):
        in_python(lambda: _set_contexts(round, np.asarray(method(), np.int64)))
    else:
        _set_contexts(round, method())


def _set_contexts(round: Round, contexts: Integers) -> None:
    copy(contexts, round.contexts)
    # Otherwise all stay in use, or whether a rule is called for a run would depend on its batch.
    # A lone trader's own context has that shape too, when its run is alone.
    if contexts.shape == (1, 1) and len(round.contexts) > 1:
        mark_in_use(contexts[0], round.in_use)


def _refuse_stray_action(market: Market, actions: Integers) -> None:
    stray, run = np.argwhere((actions < 0) | (actions >= market.action_counts[:, None]))[0]
    trader, count = market.traders[stray], market.action_counts[stray]
    raise ContractError(
        f'"{trader.name}" (rule "{trader.rule}") chose action {actions[stray, run]} in round '
        f"{market.round}, but its actions are numbered 0 to {count - 1}"
    )


def _clear_in_python(market: Market, actions: Integers, kept: Any) -> None:
    outcome = market.clear(actions.copy())
    if market.round.bit_count() == 1:  # as with the bounds
        check_shapes(market, outcome)
    kept.payoffs[...] = outcome.payoffs
    kept.details[...] = outcome.payoffs if outcome.details is None else outcome.details
    if market.tallies:
        kept.tallies[...] = outcome.tallies
    kept.terminated[...] = False if outcome.terminated is None else outcome.terminated
    kept.truncated[...] = False if outcome.truncated is None else outcome.truncated


def _completed(market: Market, outcome: Outcome) -> Outcome:
    """Of a compiled market, whose arrays are read where they lie."""
    if outcome.details is None:
        outcome.details = outcome.payoffs[None]
    if not market.tallies:
        outcome.tallies = np.empty((0, market.runs))
    if not is_built_in(type(market).__module__):
        check_shapes(market, outcome)
    for own in (outcome.payoffs, outcome.tallies, outcome.details):
        if not (isinstance(own, np.ndarray) and own.dtype == float and own.flags.c_contiguous):
            raise ContractError(
                f"{type(market).__name__}.clear is compiled, so it must give its payoffs, tallies "
                "and details each as one contiguous array of floats"
            )
    return outcome


def check_shapes(market: Market, outcome: Outcome) -> None:
    name, shape = type(market).__name__, (len(market.traders), market.runs)
    if getattr(getattr(outcome, "payoffs", None), "shape", None) != shape:
        found = np.shape(outcome.payoffs) if isinstance(outcome, Outcome) else type(outcome)
        raise ContractError(
            f"{name}.clear must give an Outcome with payoffs shaped [traders, runs] = {shape}, "
            f"not {found}"
        )
    details = [outcome.payoffs] if outcome.details is None else outcome.details
    for field, rows, each in (("tallies", outcome.tallies, shape[1:]), ("details", details, shape)):
        if [np.shape(row) for row in rows] != [each] * len(names := getattr(market, field)):
            raise ContractError(
                f"{name} must give in Outcome.{field} one array shaped {each} for each of: "
                f"{listing(names) or 'nothing'}"
            )
    for field in ("terminated", "truncated"):
        flags = getattr(outcome, field)
        if flags is not None and (np.shape(flags) != shape[1:] or np.asarray(flags).dtype != bool):
            raise ContractError(f"{name} must give Outcome.{field} as booleans shaped {shape[1:]}")


def slack_within(lowest: ArrayLike, highest: ArrayLike) -> float:
    """How far rounding may move a payoff with these bounds."""
    return ROUNDING * float(max(np.abs(lowest).max(), np.abs(highest).max()))


def _check_bounds_now_and_then(market: Market, payoffs: Floats, due: Integers) -> None:
    """In rounds 1, 2, 4 and so on."""
    due[0] = 1 << market.round.bit_length()
    check_bounds(market, payoffs)


def check_bounds(market: Market, payoffs: Floats) -> None:
    name = type(market).__name__
    if not np.isfinite(payoffs).all():
        raise ContractError(
            f"{name} pays NaN or infinity; a trader that does not trade must get a number too"
        )
    lowest, highest = (np.reshape(bound, (-1, 1)) for bound in market.payoff_bounds())
    slack = slack_within(lowest, highest)
    if (outside := (payoffs < lowest - slack) | (payoffs > highest + slack)).any():
        raise ContractError(
            f"{name} pays {payoffs[outside][0]:g}, outside its payoff_bounds; widen them, since "
            "rules trust them"
        )


@step
def _either(one: Bools, other: Bools, ended: Bools, any_ended: Integers) -> None:
    any_ended[0] = 0
    for run in range(len(ended)):
        ended[run] = one[run] | other[run]
        any_ended[0] |= ended[run]


class Episodes(Feature):
    """Restarts the runs whose episode has ended, once the rules have seen how."""

    def learn(self, round: Round) -> None:
        if round.outcome.terminated is None and round.outcome.truncated is None:
            return
        restart, ended, any_ended = round.market.restart, np.zeros_like(round.ending), cell()
        _either(round.feedback.terminated, round.feedback.truncated, ended, any_ended)
        with when(any_ended):
            if is_compiled(restart):
                restart(ended)
            else:
                in_python(lambda: restart(ended.copy()))
