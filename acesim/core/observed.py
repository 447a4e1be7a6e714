"""What traders observe of the last rounds: how many states that makes, and which features."""

import math
from collections.abc import Iterator
from decimal import Decimal

import numpy as np

from acesim.base import limits
from acesim.base.arrays import Floats
from acesim.base.errors import Fault, InputError
from acesim.core.actions import Actions
from acesim.core.market import Market
from acesim.core.needs import Need


def _refusal(problem: str) -> InputError:
    return InputError([Fault("market.observation", problem)])


def watched(market: Market) -> list[tuple[str, Actions]]:
    """Whose last actions a trader sees: a name for each, and its actions."""
    if market.parameters.observation != "last-actions":
        return []
    if market.watched:
        return [(name, market.actions[own[0]]) for name, own in market.watched.items()]
    return [(each.name, own) for each, own in zip(market.traders, market.actions, strict=True)]


def digits_of_a_round(market: Market) -> list[int]:
    """How many values each thing that is observed of a round can take."""
    if market.parameters.observation == "last-price":
        return [market.parameters.price_levels + 1]  # and no trade
    return [len(actions) for _, actions in watched(market)]


def magnitude(market: Market) -> float:
    """log₁₀ of the number of pasts that can be told apart."""
    return market.parameters.memory * sum(map(math.log10, digits_of_a_round(market)))


def are_countable(market: Market) -> bool:
    return magnitude(market) <= math.log10(limits.STATES / market.state_count)


def count_of_pasts(market: Market) -> int:
    if not are_countable(market):
        size = magnitude(market)
        raise _refusal(
            f"makes {10 ** Decimal(size % 1):.1f} × 10^{int(size)} states, too many for memory; "
            f'the limit is {limits.STATES:,}. Observe "last-price", fewer rounds, or fewer actions'
        )
    rounds = market.parameters.memory
    return math.prod(digits_of_a_round(market)) ** rounds if rounds else 1


def _own_names(market: Market) -> list[str]:
    if Need.FEATURES in market.provides:
        return [f"feature {number}" for number in range(market.feature_count)]
    if Need.DISCRETE_STATE in market.provides:
        _within_the_limit(market.state_count)
        names = market.state_names or [f"state {state}" for state in range(market.state_count)]
        return [f"in {name}" for name in names]
    return []


def _within_the_limit(count: int) -> None:
    if count > limits.FEATURES:
        raise _refusal(f"makes {count:,} features or more; the limit is {limits.FEATURES:,}")


def _names_of_a_round(market: Market) -> Iterator[str]:
    if market.parameters.observation == "last-price":
        yield from ("price", "no trade")
    for name, actions in watched(market):
        yield from (f"{name} {axis}" for axis in actions.axes)
        yield from (f"{name} played {label}" for label in actions.labels[:-1])


def feature_names(market: Market) -> list[str]:
    """The market's own come first, and then each remembered round's, the oldest first."""
    own, each = _own_names(market), list(_names_of_a_round(market))
    rounds = market.parameters.memory
    _within_the_limit(len(own) + rounds * len(each))
    ages = ["" if age == 1 else f", {age} rounds ago" for age in range(rounds, 0, -1)]
    return own + [name + age for age in ages for name in each]


def feature_tables(market: Market) -> list[Floats]:
    """For each thing that is observed of a round, [its values, features] from 0 to 1."""
    if market.parameters.observation == "last-price":
        levels = market.parameters.price_levels
        traded = np.column_stack([np.linspace(0, 1, levels), np.zeros(levels)])
        return [np.vstack([traded, (0.0, 1.0)])]
    return [_by_action(actions) for _, actions in watched(market)]


def _by_action(actions: Actions) -> Floats:
    """The last label is the one that no feature marks."""
    if actions.labels:
        return np.eye(len(actions))[:, :-1]
    values = np.array([actions.values(axis) for axis in actions.axes]).T
    spans = np.ptp(values, axis=0)
    return (values - values.min(axis=0)) / np.where(spans > 0, spans, 1.0)
