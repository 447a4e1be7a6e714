"""What the engine checks in every round, since kernels do not check bounds."""

import numpy as np

from acesim.core.arrays import Floats, Integers
from acesim.core.errors import ContractError
from acesim.core.kernel import kernel
from acesim.core.market import Market, Outcome

Shape = tuple[int, ...]


@kernel
def _first_stray_trader(actions: Integers, counts: Integers) -> int:
    """The first trader with an action that it does not have, or −1."""
    for trader in range(actions.shape[0]):
        last = counts[trader] - 1
        signs = 0
        for run in range(actions.shape[1]):
            signs |= actions[trader, run] | (last - actions[trader, run])
        if signs < 0:
            return trader
    return -1


def check_actions(market: Market, actions: Integers, shape: Shape) -> None:
    if actions.shape != shape:
        raise ContractError(f"actions must be shaped [traders, runs] = {shape}")
    if (stray := _first_stray_trader(actions, market.action_counts)) >= 0:
        trader, count = market.traders[stray], market.action_counts[stray]
        action = next(action for action in actions[stray] if not 0 <= action < count)
        raise ContractError(
            f'"{trader.name}" (rule "{trader.rule}") chose action {action} in round '
            f"{market.round}, but its actions are numbered 0 to {count - 1}"
        )


def check_outcome(market: Market, outcome: Outcome, shape: Shape) -> None:
    if getattr(getattr(outcome, "payoffs", None), "shape", None) != shape:
        found = np.shape(outcome.payoffs) if isinstance(outcome, Outcome) else type(outcome)
        raise ContractError(
            f"{type(market).__name__}.clear must give an Outcome with payoffs shaped "
            f"[traders, runs] = {shape}, not {found}"
        )


def check_foregone(market: Market, foregone: Floats, shape: Shape) -> None:
    if foregone.shape != shape:
        raise ContractError(
            f"{type(market).__name__}.foregone_payoffs must be shaped "
            f"[traders, actions, runs] = {shape}, not {foregone.shape}"
        )
