"""What each other action would gain some learners in one round. The batch is left as it is."""

import copy
from typing import NamedTuple

import numpy as np

from acesim.core import state
from acesim.core.arrays import Floats, Integers
from acesim.core.draws import Clock
from acesim.core.market import Market
from acesim.core.needs import Need
from acesim.core.registry import is_built_in
from acesim.core.steps import copy as copy_step, in_python, is_compiled, step
from acesim.engine.batch import Batch
from acesim.engine.foregone import foregone_payoffs
from acesim.engine.observer import combined, provided
from acesim.engine.round import Round
from acesim.recording.endings.sampling import Sample


class Deviations(NamedTuple):
    """Arrays are [learners, runs], but for the gains."""

    gains: Floats  # [learners, actions tried, runs]
    payoffs: Floats  # of the round, with no deviation
    actions: Integers  # as chosen
    states: Integers  # as far as the learner tells them apart
    contexts: Integers


@step
def _compare(
    learners: Integers, tried: Integers, chosen: Integers, payoffs: Floats, worth: Floats,
    gains: Floats, earned: Floats,
) -> None:  # fmt: skip
    for place, learner in enumerate(learners):
        for run in range(earned.shape[1]):
            action = chosen[learner, run]
            earned[place, run] = payoffs[learner, action, run]
            for column, other in enumerate(tried[place]):
                gains[place, column, run] = worth[learner, other, run] - worth[learner, action, run]


def in_the_round(round: Round, runs: int, sample: Sample) -> tuple[Floats, Floats]:
    """Gains and payoffs in the first live runs, as steps of `act`. Rivals' play is unchanged."""
    market, wanted = round.market, sample.is_tested
    played = copy_step(round.actions[:, :runs], np.empty((len(wanted), runs), np.int64))
    if is_compiled(market.foregone_payoffs):
        payoffs = foregone_payoffs(_first_runs(market, round, runs), played, wanted)
    else:
        payoffs = np.zeros((len(wanted), market.action_counts.max(), runs))
        in_python(lambda: np.copyto(payoffs, _on_a_copy(round, runs, sample)))
    has_worth = Need.ACTION_WORTH in market.provides
    worth = provided(Need.ACTION_WORTH, market) if has_worth else payoffs
    gains, earned = np.empty((*sample.tried.shape, runs)), np.empty((len(sample.learners), runs))
    _compare(sample.learners, sample.tried, round.proposals, payoffs, worth, gains, earned)
    return gains, earned


def _first_runs(market: Market, round: Round, runs: int) -> Market:
    """A fork that keeps up with the market, by steps."""
    if runs == market.runs:
        return market
    clock = Clock(market._clock.runs[:runs])
    clock.now = round.now
    twin = state.fork(market, clock, np.arange(runs))
    state.follow(market, twin)
    return twin


def _on_a_copy(round: Round, runs: int, sample: Sample) -> Floats:
    market, played = round.market, round.actions
    if is_built_in(type(market).__module__):
        market, played = _first_runs(market, round, runs), played[:, :runs].copy()
    else:  # a user's may hold more than it declares, which a fork would share
        market = copy.deepcopy(market, {id(own): own for own in (market.parameters, market.units)})
    return foregone_payoffs(market, played, sample.is_tested)[..., :runs]


def played_out(batch: Batch, runs: int, sample: Sample) -> Deviations:
    """For the first live runs, between rounds: discounted gains, with rivals' replies.

    Each deviation lasts one round, in a branch of its own with the same draws. After it everyone
    keeps to the strategy that it has. A learner can take the gain again only once play is back on
    its path, so a gain is spread over the rounds that this takes.
    """
    learners, tried, width = sample.learners, sample.tried, sample.tried.shape[1]
    branches = 1 + tried.size  # the first has no deviation
    states = states_told_apart(batch)[learners, :runs]
    twin = batch.fork(np.tile(np.arange(runs), branches))
    # A rule with no greedy action keeps track of its situation as it learns, so it must go on.
    going_on = np.ones(twin.round.actions.shape, bool)
    for group, greedy in zip(twin.groups, batch.ask("greedy"), strict=True):
        going_on[group.rows] = goes_on = not group.rule.learns or greedy is None
        for rule in group.rules if goes_on else ():
            state.restore(rule, state.saved(rule))  # even what a fork would share

    chosen = twin.choose()
    actions, contexts = chosen[learners, :runs], twin.round.contexts[learners, :runs]
    by_branch = chosen.reshape(len(chosen), branches, runs)
    by_branch[learners.repeat(width), np.arange(1, branches)] = tried.reshape(-1, 1)
    paid, apart, is_over = [], [], np.zeros(branches * runs, bool)
    for later in range(sample.horizon):
        outcome = twin.clear(twin.choose() if later else chosen)
        weights, played = sample.discounts[:, None] ** later, twin.actions.reshape(by_branch.shape)
        paid.append(outcome.payoffs[learners] * ~is_over * weights)
        apart.append((played != played[:, :1]).any(axis=0).ravel() * weights)
        twin.learn(outcome, only=going_on)
        for ended in (outcome.terminated, outcome.truncated):
            is_over |= False if ended is None else ended
    worth, rounds = (
        np.reshape(sum(each), (len(learners), branches, runs)) for each in (paid, apart)
    )
    own = np.arange(len(learners))[:, None], 1 + np.arange(tried.size).reshape(tried.shape)
    gains = worth[own] - worth[:, :1]
    gains /= np.where(gains > 0, np.maximum(rounds[own], 1.0), 1.0)
    return Deviations(gains, paid[0][:, :runs], actions, states, contexts)


def states_told_apart(batch: Batch) -> Integers:
    """[traders, runs], as steps. The round's actions must still be those of the last."""
    round, market = batch.round, batch.market
    states = np.zeros_like(round.actions)
    for group in batch.groups:
        if Need.RIVAL_ACTION in group.observes:
            rival = provided(Need.RIVAL_ACTION, market)
            group.put(group.share(combined(rival, group.rule.max_actions, round.actions)), states)
        elif group.observes:
            group.put(group.share(batch.observer.discrete_state(market)), states)
    return states
