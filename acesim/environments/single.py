"""A market with one outside trader, as a Gymnasium environment."""

from typing import Any

import gymnasium

from acesim.base.errors import InputError, listing
from acesim.core.actions import Actions
from acesim.environments.parallel import MarketEnv


class TraderEnv(gymnasium.Env):  # type: ignore[misc]
    """See MarketEnv."""

    def __init__(self, market: MarketEnv) -> None:
        if len(names := market.possible_agents) > 1:
            raise InputError(f"name one trader of {listing(names)}; or use parallel_env")
        self._market, self._name = market, names[0]
        self.observation_space = market.observation_space(self._name)
        self.action_space = market.action_space(self._name)
        self.observation_names = market.observation_names

    @property
    def actions(self) -> Actions:
        return self._market.actions[self._name]

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, ...]:
        super().reset(seed=seed)
        return tuple(own[self._name] for own in self._market.reset(seed, options))

    def step(self, action: Any) -> tuple[Any, ...]:
        return tuple(own[self._name] for own in self._market.step({self._name: action}))
