"""What each other action would gain some learners in one round. The batch is left as it is."""

import copy
from typing import NamedTuple

import numpy as np

from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.registry import is_built_in
from acesim.core import state
from acesim.core.market import Market
from acesim.core.needs import Need
from acesim.engine.batch import Batch
from acesim.engine.foregone import foregone_payoffs
from acesim.engine.observer import provided
from acesim.engine.round import Feature, Round
from acesim.kernels.draws import Clock
from acesim.kernels.numbering import combined
from acesim.kernels.steps import copy as copy_step, in_python, is_compiled, step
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


@step
def _branch_off(
    round: int, first: int, learners: Integers, tried: Integers, free: Bools, chosen: Integers
) -> None:
    """chosen[trader, branch, run]. The first branch has no deviation, nor has one who must hold."""
    for place in range(len(learners) if round == first else 0):
        for column, action in enumerate(tried[place]):
            learner, branch = learners[place], 1 + place * tried.shape[1] + column
            for run in range(chosen.shape[2]):
                if free[learner, branch, run]:
                    chosen[learner, branch, run] = action


@step
def _add_up(
    round: int, first: int, weights: Floats, learners: Integers, actions: Integers, payoffs: Floats,
    is_over: Bools, totals: Floats,
) -> None:  # fmt: skip
    """Adds to totals[payoff or rounds apart from the first branch, learner, branch, run]."""
    traders, branches, runs = actions.shape
    for branch in range(branches):
        for run in range(runs):
            apart = False
            for trader in range(traders):
                apart |= actions[trader, branch, run] != actions[trader, 0, run]
            for place, learner in enumerate(learners):
                weight, paid = weights[round - first, place], payoffs[learner, branch, run]
                totals[0, place, branch, run] += paid * (not is_over[branch, run]) * weight
                totals[1, place, branch, run] += apart * weight


@step
def _mark(ended: Bools, is_over: Bools) -> None:
    for lane in range(len(ended)):
        is_over[lane] |= ended[lane]


class _Branches(Feature):
    """Forces each branch's deviation in the next round, and adds up what follows."""

    def __init__(self, twin: Batch, runs: int, sample: Sample) -> None:
        self._first, self._sample = twin.clock.round + 1, sample
        self._shape = -1, len(twin.runs) // runs, runs
        self._is_over = np.zeros(self._shape[1:], bool)
        self.totals = np.zeros((2, len(sample.learners), *self._shape[1:]))

    def choose(self, round: Round) -> None:
        branches = round.free.reshape(self._shape), round.proposals.reshape(self._shape)
        _branch_off(round.number, self._first, self._sample.learners, self._sample.tried, *branches)

    def clear(self, round: Round) -> None:
        sample, outcome = self._sample, round.outcome
        weights = sample.discounts ** np.arange(sample.horizon)[:, None]
        played = round.actions.reshape(self._shape), outcome.payoffs.reshape(self._shape)
        _add_up(
            round.number, self._first, weights, sample.learners, *played, self._is_over, self.totals
        )
        for ended in (outcome.terminated, outcome.truncated):
            if ended is not None:
                _mark(ended, self._is_over.ravel())


def played_out(batch: Batch, places: Integers, sample: Sample) -> Deviations:
    """For the runs at these places, between rounds: discounted gains, with rivals' replies.

    Each deviation lasts one round, in a branch of its own with the same draws. After it everyone
    keeps to the strategy that it has. A learner can take the gain again only once play is back on
    its path, so a gain is spread over the rounds that this takes.
    """
    learners, tried, runs = sample.learners, sample.tried, len(places)
    states = states_told_apart(batch)[learners][:, places]
    twin = batch.fork(np.tile(places, 1 + tried.size))
    # A rule with no greedy action keeps track of its situation as it learns, so it must go on.
    for group, greedy in zip(twin.groups, batch.ask("greedy"), strict=True):
        group.is_frozen = group.rule.learns and greedy is not None
        for rule in () if group.is_frozen else group.rules:
            state.restore(rule, state.saved(rule))  # even what a fork would share

    twin.watch(branches := _Branches(twin, runs, sample))
    twin.play(batch.clock.round + 1)
    worth, rounds = branches.totals
    payoffs = worth[:, 0].copy()
    actions, contexts = (
        own[learners, :runs] for own in (twin.round.proposals, twin.round.contexts)
    )
    twin.play(batch.clock.round + sample.horizon)
    own = np.arange(len(learners))[:, None], 1 + np.arange(tried.size).reshape(tried.shape)
    gains = worth[own] - worth[:, :1]
    gains /= np.where(gains > 0, np.maximum(rounds[own], 1.0), 1.0)
    return Deviations(gains, payoffs, actions, states, contexts)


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
