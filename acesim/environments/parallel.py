"""One run of a case, with some traders played from outside."""

import math
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from acesim.base.arrays import Bools
from acesim.base.errors import ContractError, InputError, listing
from acesim.cases.case import Case
from acesim.cases.varying.market import present
from acesim.core.market import Outcome
from acesim.core.naming import positions_of
from acesim.core.needs import Need
from acesim.core.observed import feature_names
from acesim.engine.batch import Batch

ByAgent = dict[str, Any]


class MarketEnv(ParallelEnv):  # type: ignore[misc]
    """A step is a round, an action is a position among the trader's, and the reward is its payoff.

    `reset(seed=s)` starts run 0 under the seed s, and each `reset()` the next run, with the other
    traders' learning begun afresh. Until it is given a seed it has a random one, so that
    environments that train side by side differ.

    Attributes:
        observation_names: what each number of an observation is.
        actions: each agent's `Actions` in the coming round. An event may change their values.
    """

    metadata: ClassVar[dict[str, Any]] = {"name": "acesim", "render_modes": []}
    render_mode = None

    def __init__(self, case: Case, traders: str | Sequence[str] | None) -> None:
        # Nobody can tell when an outside learner's strategy is stable.
        self._case = replace(case, stop_when_stable=None, seed=secrets.randbits(63))
        self._next_run = 0
        market = case.build_market()
        everyone = range(len(market.traders))
        positions = everyone if traders is None else positions_of(market, traders)
        if not positions:
            raise InputError("name at least one trader to play")
        self._positions = {market.traders[position].name: position for position in positions}
        self._by_rule = ~np.isin(everyone, positions)[:, None]
        self._needs = [Need.FEATURES, *({Need.ACTION_MASK} & market.provides)]
        self.possible_agents = list(self._positions)
        self.agents: list[str] = []
        self.actions = {
            name: market.actions[position] for name, position in self._positions.items()
        }
        self.action_spaces = {name: spaces.Discrete(len(own)) for name, own in self.actions.items()}
        bands = [f"band {band}" for band in range(len(market.context_shares))]
        self.observation_names = feature_names(market) + bands
        ends = (-np.inf, np.inf) if Need.FEATURES in market.provides else (0.0, 1.0)
        box = partial(spaces.Box, *ends, (len(self.observation_names),), np.float32)
        self.observation_spaces = {name: box() for name in self._positions}

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        if seed is not None:
            self._case, self._next_run = replace(self._case, seed=int(seed)), 0
        self._batch = Batch(self._case, [self._next_run], needs=self._needs)
        self._next_run, self.agents = self._next_run + 1, list(self.possible_agents)
        self._proposals = self._batch.choose()
        return self._seen()

    def _seen(self) -> tuple[ByAgent, ByAgent]:
        batch, observations, infos = self._batch, {}, {}
        seen, contexts = batch.observer.look(batch.market), range(len(batch.market.context_shares))
        for name, position in self._positions.items():
            band = contexts == batch.round.contexts[position, 0]
            observations[name] = np.append(seen[Need.FEATURES][position, :, 0], band).astype(
                np.float32
            )
            self.actions[name] = present(batch.market).actions[position]
            mask = np.ones(len(self.actions[name]), np.int8)
            if Need.ACTION_MASK in seen and seen[Need.ACTION_MASK][position, :, 0].any():
                mask[:] = seen[Need.ACTION_MASK][position, : len(mask), 0]
            infos[name] = {"action_mask": mask, "chooses": bool(batch.round.free[position, 0])}
        return observations, infos

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        self._check(actions)
        batch = self._batch
        for name, position in self._positions.items():
            if batch.round.free[position, 0] or not batch.rounds_played:
                self._proposals[position] = actions[name]
        outcome = batch.clear(self._proposals)
        results = self._results(outcome)
        terminated = _is_set(outcome.terminated)
        cut = _is_set(outcome.truncated) or batch.clock.round >= self._case.rounds
        if terminated or cut:
            self.agents = []
        else:
            batch.learn(outcome, only=self._by_rule)
            self._proposals = batch.choose()
        observations, infos = self._seen()
        return (
            observations,
            {
                name: float(outcome.payoffs[position, 0])
                for name, position in self._positions.items()
            },
            dict.fromkeys(self._positions, terminated),
            dict.fromkeys(self._positions, cut and not terminated),
            {name: infos[name] | results[name] for name in self._positions},
        )

    def _check(self, actions: Any) -> None:
        if not self.agents:
            raise ContractError("no episode is under way; call reset")
        if not isinstance(actions, Mapping) or actions.keys() != self._positions.keys():
            raise ContractError(f"step needs a dict with an action for: {listing(self._positions)}")
        for name, space in self.action_spaces.items():
            if not space.contains(actions[name]):
                problem = f'the actions of "{name}" are 0 to {space.n - 1}, not {actions[name]!r}'
                raise ContractError(problem)

    def _results(self, outcome: Outcome) -> ByAgent:
        """What does not exist is left out, since NaN would make equal steps look unequal."""
        batch, details, results = self._batch, np.asarray(outcome.details)[:, :, 0], {}
        for name, position in self._positions.items():
            own = zip(batch.market.details, details[:, position].tolist(), strict=True)
            results[name] = {key: value for key, value in own if not math.isnan(value)}
            results[name]["action"] = int(batch.actions[position, 0])
        return results


def _is_set(flags: Bools | None) -> bool:
    return flags is not None and bool(flags[0])
