"""Puts together what rules see, from the market's own state and what is remembered."""

from collections.abc import Mapping, Sequence

import numpy as np

from acesim.core.arrays import Array, Floats, Integers
from acesim.core.features import Features
from acesim.core.market import Market
from acesim.core.needs import Need
from acesim.engine.memory import Memory


class Observer:
    def __init__(self, market: Market, memory: Memory | None, needs: Sequence[Need]) -> None:
        self.memory, self.needs, self._market = memory, needs, market
        self._has_a_state = Need.DISCRETE_STATE in market.provides
        self._features = Features(market) if Need.FEATURES in needs else None
        own = (Need.DISCRETE_STATE, Need.FEATURES)
        self._sources = {
            need.attribute: getattr(self if need in own else market, need.attribute)
            for need in needs
        }

    def discrete_state(self) -> Integers:
        """[traders, runs]: the market's own state, followed by what is remembered."""
        market, memory = self._market, self.memory
        if self._has_a_state:
            own = market.discrete_state()
            return own if memory is None else own * memory.count + memory.codes
        if memory is None:
            return np.zeros((len(market.traders), market.runs), np.int64)
        return memory.codes

    def features(self) -> Floats:
        assert self._features is not None
        return self._features.of(self._market, self.memory.digits if self.memory else None)

    def look(self) -> Mapping[str, Array]:
        # Copies, because a market may hand out the very state that its next round overwrites.
        return {name: np.array(source(), order="C") for name, source in self._sources.items()}
