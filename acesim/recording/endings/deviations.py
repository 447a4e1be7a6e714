"""What each other action would gain some learners in one round. The batch is left as it is."""

import copy
from typing import NamedTuple

import numpy as np

from acesim.core.arrays import Floats, Integers
from acesim.core.draws import Clock
from acesim.core.needs import Need
from acesim.engine.batch import Batch
from acesim.recording.endings.sampling import Sample


class Deviations(NamedTuple):
    """Arrays are [learners, runs], but for the gains."""

    gains: Floats  # [learners, actions tried, runs]
    payoffs: Floats  # of the round, with no deviation
    actions: Integers  # as chosen
    states: Integers  # as far as the learner tells them apart
    band: int


def in_the_round(batch: Batch, chosen: Integers, runs: int, sample: Sample) -> Deviations:
    """For the first live runs, between choosing and clearing. Rivals' play is unchanged."""
    learners, kept = sample.learners, np.arange(runs)
    market, played = batch.market, batch.with_noise(chosen)
    if market.is_built_in():
        market = market.fork(Clock(batch.runs[:runs], batch.clock.round), kept)
        played = np.ascontiguousarray(played[:, :runs])
    else:  # a user's may hold more than it declares, which a fork would share
        market = copy.deepcopy(market, {id(own): own for own in (market.parameters, market.units)})
    market.foregone_wanted = sample.is_tested
    payoffs = np.asarray(market.foregone_payoffs(played), float)[..., :runs]
    worth = payoffs if (known := market.action_worth()) is None else known[..., :runs]
    actions = chosen[learners, :runs]
    own = learners[:, None], actions, kept
    earned = payoffs[own]
    gains = worth[learners[:, None], sample.tried]
    gains -= (earned if known is None else worth[own])[:, None]
    return Deviations(gains, earned, actions, _states(batch, learners, runs), batch.band)


def played_out(batch: Batch, runs: int, sample: Sample) -> Deviations:
    """For the first live runs, between rounds: discounted gains, with rivals' replies.

    Each deviation lasts one round, in a branch of its own with the same draws. After it everyone
    keeps to the strategy that it has. A learner can take the gain again only once play is back on
    its path, so a gain is spread over the rounds that this takes.
    """
    learners, tried, width = sample.learners, sample.tried, sample.tried.shape[1]
    branches = 1 + tried.size  # the first has no deviation
    batch.observe()
    states, twin = _states(batch, learners, runs), batch.fork(np.tile(np.arange(runs), branches))
    # A rule with no greedy action keeps track of its situation as it learns, so it must go on.
    going_on = np.ones(twin.actions.shape, bool)
    for group in batch.groups:
        going_on[group.rows] = not group.rule.learns or group.rule.greedy(group.observation) is None
    for group in twin.all_groups:
        if going_on[group.rows].any():
            group.rule.restore_state(group.rule.copy_state())  # even what a fork would share

    chosen = twin.choose()
    actions, band = chosen[learners, :runs], twin.band
    by_branch = chosen.reshape(len(chosen), branches, runs)
    by_branch[learners.repeat(width), np.arange(1, branches)] = tried.reshape(-1, 1)
    paid, apart, is_over = [], [], np.zeros(branches * runs, bool)
    for step in range(sample.horizon):
        outcome = twin.clear(twin.choose() if step else chosen)
        weights, played = sample.discounts[:, None] ** step, twin.actions.reshape(by_branch.shape)
        paid.append(outcome.payoffs[learners] * ~is_over * weights)
        apart.append((played != played[:, :1]).any(axis=0).ravel() * weights)
        twin.learn(outcome, only=going_on)
        for ended in (outcome.terminated, outcome.truncated, outcome.finished):
            is_over |= False if ended is None else ended
    worth, rounds = (
        np.reshape(sum(each), (len(learners), branches, runs)) for each in (paid, apart)
    )
    own = np.arange(len(learners))[:, None], 1 + np.arange(tried.size).reshape(tried.shape)
    gains = worth[own] - worth[:, :1]
    gains /= np.where(gains > 0, np.maximum(rounds[own], 1.0), 1.0)
    return Deviations(gains, paid[0][:, :runs], actions, states, band)


def _states(batch: Batch, learners: Integers, runs: int) -> Integers:
    states = np.zeros((len(batch.actions), runs), np.int64)
    for group in batch.groups:
        if Need.RIVAL_ACTION in group.observes:
            rival, own = group.observation.rival_action, batch.actions[group.rows]
            states[group.rows] = (rival * group.rule.max_actions + own)[:, :runs]  # type: ignore[operator]
        elif group.observes:
            states[group.rows] = batch.observer.discrete_state()[group.rows, :runs]
    return states[learners]
