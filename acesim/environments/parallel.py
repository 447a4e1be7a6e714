"""One run of a case, with some traders played from outside."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from acesim.core.batch import Batch
from acesim.core.case import Case
from acesim.core.errors import ContractError, InputError, listing, suggestion
from acesim.core.features import feature_names
from acesim.core.needs import Need

ByAgent = dict[str, Any]


class MarketEnv(ParallelEnv):  # type: ignore[misc]
    """A step is a round, an action is a position among the trader's, and the reward is its payoff.

    `reset(seed=s)` starts run 0 under the seed s, and each `reset()` the next run, with the other
    traders' learning begun afresh.

    Attributes:
        observation_names: what each number of an observation is.
        actions: each agent's `Actions`.
    """

    metadata: ClassVar[dict[str, Any]] = {"name": "acesim", "render_modes": []}
    render_mode = None

    def __init__(self, case: Case, traders: Sequence[str] | None) -> None:
        self._case = replace(case, stop_when_stable=None)
        self._next_run = 0
        market = case.build_market()
        seats = {trader.name: seat for seat, trader in enumerate(market.traders)}
        self.possible_agents = list(dict.fromkeys(seats if traders is None else traders))
        if not self.possible_agents:
            raise InputError("name at least one trader to play")
        for name in set(self.possible_agents) - seats.keys():
            raise InputError(f'no trader is named "{name}"; {suggestion(name, seats)}')
        self._seats = {name: seats[name] for name in self.possible_agents}
        self._by_rule = ~np.isin(list(seats), self.possible_agents)[:, None]
        self._needs = [Need.FEATURES, *({Need.ACTION_MASK} & market.provides)]
        self.observation_names = [
            *feature_names(market),
            *(f"band {b}" for b in range(market.bands)),
        ]
        self.actions = {name: market.actions[seat] for name, seat in self._seats.items()}
        ends = (-np.inf, np.inf) if Need.FEATURES in market.provides else (0.0, 1.0)
        shape = (len(self.observation_names),)
        self.observation_spaces = {
            name: spaces.Box(*ends, shape, np.float32) for name in self._seats
        }
        self.action_spaces = {name: spaces.Discrete(len(own)) for name, own in self.actions.items()}
        self.agents: list[str] = []

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        if seed is not None:
            self._case, self._next_run = replace(self._case, seed=int(seed)), 0
        self._batch = Batch(self._case, [self._next_run], also_observed=self._needs)
        self._next_run, self.agents = self._next_run + 1, list(self.possible_agents)
        self._proposals = self._batch.choose()
        return self._seen()

    def _seen(self) -> tuple[ByAgent, ByAgent]:
        batch, observations, infos = self._batch, {}, {}
        seen, band = batch.observer.look(), np.arange(batch.market.bands) == batch.band
        for name, seat in self._seats.items():
            observations[name] = np.append(seen["features"][seat, :, 0], band).astype(np.float32)
            mask = np.ones(len(self.actions[name]), np.int8)
            if "action_mask" in seen and seen["action_mask"][seat, :, 0].any():
                mask[:] = seen["action_mask"][seat, : len(mask), 0]
            infos[name] = {"action_mask": mask, "chooses": bool(batch.free[seat, 0])}
        return observations, infos

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        if not self.agents:
            raise ContractError("no episode is under way; call reset")
        if actions.keys() != self._seats.keys():
            raise ContractError(f"step needs an action for each of: {listing(self._seats)}")
        for name, space in self.action_spaces.items():
            if not space.contains(actions[name]):
                raise ContractError(
                    f'the actions of "{name}" are 0 to {space.n - 1}, not {actions[name]!r}'
                )
        batch = self._batch
        for name, seat in self._seats.items():
            if batch.free[seat, 0] or not batch.rounds_played:
                self._proposals[seat] = actions[name]
        outcome = batch.clear(self._proposals)
        terminated = any(
            flags is not None and flags[0] for flags in (outcome.terminated, outcome.finished)
        )
        cut = outcome.truncated is not None and bool(outcome.truncated[0])
        truncated = not terminated and (cut or batch.clock.round >= self._case.rounds)
        if terminated or truncated:
            self.agents = []
        else:
            batch.learn(outcome, only=self._by_rule)
            self._proposals = batch.choose()
        observations, infos = self._seen()
        details = np.asarray(outcome.details)[:, :, 0]
        for name, seat in self._seats.items():
            # What does not exist is left out, since NaN would make equal steps look unequal.
            own = zip(batch.market.details, details[:, seat].tolist(), strict=True)
            infos[name] |= {key: value for key, value in own if value == value}
        rewards = {name: float(outcome.payoffs[seat, 0]) for name, seat in self._seats.items()}
        ends = (dict.fromkeys(self._seats, flag) for flag in (terminated, truncated))
        return observations, rewards, next(ends), next(ends), infos
