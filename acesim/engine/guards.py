"""What the engine checks as it plays, since kernels and rules trust what they are given."""

import numpy as np
from numpy.typing import ArrayLike

from acesim.core.arrays import Floats, Integers
from acesim.core.errors import ContractError
from acesim.core.kernel import kernel
from acesim.core.market import Market, Outcome

Shape = tuple[int, ...]
ROUNDING = 1e-9  # as a share of the largest payoff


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
    # In rounds 1, 2, 4 and so on. The bounds of acesim's own markets are tested, and slow to find.
    if market.round.bit_count() == 1 and not market.is_built_in():
        check_bounds(market, outcome.payoffs)


def slack_within(lowest: ArrayLike, highest: ArrayLike) -> float:
    """How far rounding may move a payoff with these bounds."""
    return ROUNDING * float(max(np.abs(lowest).max(), np.abs(highest).max()))


def check_bounds(market: Market, payoffs: Floats) -> None:
    name = type(market).__name__
    if not np.isfinite(payoffs).all():
        raise ContractError(
            f"{name} pays NaN or infinity; a trader that does not trade must get a number too"
        )
    lowest, highest = (np.reshape(bound, (-1, 1)) for bound in market.payoff_bounds())
    slack = slack_within(lowest, highest)
    if (outside := (payoffs < lowest - slack) | (payoffs > highest + slack)).any():
        raise ContractError(
            f"{name} pays {payoffs[outside][0]:g}, outside its payoff_bounds; widen them, since "
            "rules trust them"
        )


def check_foregone(market: Market, foregone: Floats, shape: Shape) -> None:
    if foregone.shape != shape:
        raise ContractError(
            f"{type(market).__name__}.foregone_payoffs must be shaped "
            f"[traders, actions, runs] = {shape}, not {foregone.shape}"
        )
