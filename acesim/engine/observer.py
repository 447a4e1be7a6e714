"""Puts together what rules see, from the market's own state and what is remembered."""

import copy as copying
from collections.abc import Iterable

import numpy as np

from acesim.base.arrays import Array, Floats, Integers
from acesim.core import observed
from acesim.core.market import Market, shape_of
from acesim.core.needs import Need
from acesim.engine.memory import Memory
from acesim.engine.round import Feature, Round, result_of
from acesim.kernels.draws import Clock
from acesim.kernels.numbering import combined
from acesim.kernels.steps import copy, step


@step
def _mark_states(states: Integers, count: int, features: Floats) -> None:
    for trader in range(len(features)):
        for state in range(count):
            for run in range(features.shape[2]):
                features[trader, state, run] = states[trader, run] == state


@step
def _encode(digits: Integers, tables: Floats, widths: Integers, first: int, out: Floats) -> None:
    """Fill out[:, first:] from tables[thing, value, feature]. Each thing has so many features."""
    for trader in range(len(out)):
        column, viewer = first, min(trader, digits.shape[1] - 1)
        for digit in range(len(digits)):
            thing = digit % len(widths)
            for feature in range(widths[thing]):
                for run in range(out.shape[2]):
                    out[trader, column, run] = tables[thing, digits[digit, viewer, run], feature]
                column += 1


def provided(need: Need, market: Market) -> Array:
    return result_of(getattr(market, need.name), shape_of(need, market), need.dtype)


class Observer(Feature):
    """`needs` are those that any rule has. Foregone payoffs are not its business."""

    def __init__(self, market: Market, memory: Memory | None, needs: Iterable[Need]) -> None:
        self.memory, ordered = memory, sorted(needs, key=lambda need: need.name)
        self.needs = [need for need in ordered if need.known == "before"]
        self._told = [n for n in ordered if n.known == "after" and n != Need.FOREGONE_PAYOFFS]
        if memory and Need.FEATURES in self.needs:
            tables = observed.feature_tables(market)
            self._widths = np.array([own.shape[1] for own in tables])
            self._tables = np.zeros((len(tables), max(map(len, tables)), self._widths.max()))
            for padded, own in zip(self._tables, tables, strict=True):
                padded[: len(own), : own.shape[1]] = own

    def forked(self, earlier: list[Feature], clock: Clock, kept: Integers) -> "Observer":
        twin = copying.copy(self)
        twin.memory = next((own for own in earlier if isinstance(own, Memory)), None)
        return twin

    def discrete_state(self, market: Market) -> Integers:
        """[traders, runs]: the market's own state, followed by what is remembered."""
        if Need.DISCRETE_STATE in market.provides:
            own = provided(Need.DISCRETE_STATE, market)
            return combined(own, self.memory.count, self.memory.codes) if self.memory else own
        if self.memory is None:
            return np.zeros((len(market.traders), market.runs), np.int64)
        return self.memory.codes

    def _features(self, market: Market) -> Floats:
        traders, remembered = len(market.traders), 0
        if self.memory:
            remembered = market.parameters.memory * int(self._widths.sum())
        if Need.FEATURES in market.provides:
            features, count = provided(Need.FEATURES, market), market.feature_count
            if remembered:
                own, features = features, np.empty((traders, count + remembered, market.runs))
                copy(own.reshape(traders, -1), features.reshape(traders, -1)[:, : own[0].size])
        else:
            count = market.state_count * (Need.DISCRETE_STATE in market.provides)
            features = np.empty((traders, count + remembered, market.runs))
            if count:
                _mark_states(provided(Need.DISCRETE_STATE, market), count, features)
        if self.memory and remembered:
            _encode(self.memory.digits, self._tables, self._widths, count, features)
        return features

    def look(self, market: Market) -> dict[Need, Array]:
        """It may hand out the very state that the next clearing overwrites."""
        own = {Need.DISCRETE_STATE: self.discrete_state, Need.FEATURES: self._features}
        return {n: own[n](market) if n in own else provided(n, market) for n in self.needs}

    def observe(self, round: Round) -> None:
        seen = self.look(round.market)
        round.seen = {need: copy(own, np.empty_like(own)) for need, own in seen.items()}

    def learn(self, round: Round) -> None:
        for need, own in self.look(round.market).items():
            setattr(round.feedback.next_observation, need.name, own)
        for need in self._told:
            setattr(round.feedback, need.name, provided(need, round.market))
