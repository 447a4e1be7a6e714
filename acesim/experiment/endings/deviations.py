"""What each other action would gain some learners in one round. The batch is left as it is."""

from typing import NamedTuple

import numpy as np

from acesim.core.arrays import Floats, Integers
from acesim.core.batch import Batch
from acesim.core.draws import Clock
from acesim.core.needs import Need
from acesim.experiment.endings.sampling import ACTIONS_AHEAD, Sample, evenly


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
    market = batch.market.fork(Clock(batch.runs[:runs], batch.clock.round), kept)
    market.foregone_wanted = np.bincount(learners, minlength=len(chosen)) > 0
    played = np.ascontiguousarray(batch.with_noise(chosen)[:, :runs])
    payoffs = np.asarray(market.foregone_payoffs(played), float)
    worth = payoffs if (known := market.action_worth()) is None else known
    actions = chosen[learners, :runs]
    own = learners[:, None], actions, kept
    # A learner with fewer actions than another repeats its last.
    tried = np.minimum(np.arange(worth.shape[1]), market.action_counts[learners, None] - 1)
    gains = worth[learners[:, None], tried] - worth[own][:, None]
    return Deviations(gains, payoffs[own], actions, _states(batch, learners, runs), batch.band)


def played_out(batch: Batch, runs: int, sample: Sample) -> Deviations:
    """For the first live runs, between rounds: discounted gains, with rivals' replies.

    Each deviation lasts one round, in a branch of its own with the same draws. After it everyone
    keeps to the strategy that it has.
    """
    learners, counts = sample.learners, batch.market.action_counts[sample.learners]
    width = min(counts.max(), ACTIONS_AHEAD)
    tried = np.array([np.resize(evenly(np.arange(count), width), width) for count in counts])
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
    paid, is_over = [], np.zeros(branches * runs, bool)
    for step in range(sample.horizon):
        outcome = twin.clear(twin.choose() if step else chosen)
        paid.append(outcome.payoffs[learners] * ~is_over * sample.discounts[:, None] ** step)
        twin.learn(outcome, only=going_on)
        for ended in (outcome.terminated, outcome.truncated, outcome.finished):
            is_over |= False if ended is None else ended
    worth = sum(paid).reshape(len(learners), branches, runs)  # type: ignore[union-attr]
    places = 1 + np.arange(tried.size).reshape(tried.shape)
    gains = worth[np.arange(len(learners))[:, None], places] - worth[:, :1]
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
