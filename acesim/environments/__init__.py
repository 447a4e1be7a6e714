"""Any scenario as a PettingZoo or Gymnasium environment. These need the extra `rl`."""

from collections.abc import Sequence
from typing import Any

from acesim.base import extras
from acesim.scenario.files import ScenarioLike, as_scenario


def parallel_env(
    scenario: ScenarioLike, traders: str | Sequence[str] | None = None, *, case: int = 0
) -> Any:
    """A PettingZoo ParallelEnv in which the caller plays some traders, or else all.

    `traders` are names of traders, entries or sides. The others keep their own rules. `case` is
    that of a sweep.
    """
    extras.require("rl", "an environment")
    from acesim.environments.parallel import MarketEnv

    return MarketEnv(as_scenario(scenario).case(case), traders)


def gymnasium_env(scenario: ScenarioLike, trader: str, *, case: int = 0) -> Any:
    """A gymnasium.Env in which the caller plays one trader."""
    market = parallel_env(scenario, trader, case=case)
    from acesim.environments.single import TraderEnv

    return TraderEnv(market)
