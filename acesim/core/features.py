"""What traders observe, as numbers from 0 to 1, for rules that need features."""

from collections.abc import Iterator

import numpy as np

from acesim.core import limits
from acesim.core.actions import Actions
from acesim.core.arrays import Floats, Integers
from acesim.core.errors import Fault, InputError
from acesim.core.market import Market
from acesim.core.needs import Need


def _own_names(market: Market) -> list[str]:
    if Need.FEATURES in market.provides:
        return [f"feature {number}" for number in range(market.feature_count)]
    if Need.DISCRETE_STATE in market.provides:
        _within_the_limit(market.state_count)
        return [f"in {market.state_name(state)}" for state in range(market.state_count)]
    return []


def _within_the_limit(count: int) -> None:
    if count > limits.FEATURES:
        problem = f"makes {count:,} features or more; the limit is {limits.FEATURES:,}"
        raise InputError([Fault("market.observation", problem)])


def _names_of_a_round(market: Market) -> Iterator[str]:
    if market.parameters.observation == "last-price":
        yield from ("price", "no trade")
    elif market.parameters.observation == "last-actions":
        for name, actions in market.observed_traders():
            yield from (f"{name} {axis}" for axis in actions.axes)
            yield from (f"{name} played {label}" for label in actions.labels[:-1])


def feature_names(market: Market) -> list[str]:
    """The market's own come first, and then each remembered round's, the oldest first."""
    own, each = _own_names(market), list(_names_of_a_round(market))
    rounds = market.parameters.memory
    _within_the_limit(len(own) + rounds * len(each))
    ages = ["" if age == 1 else f", {age} rounds ago" for age in range(rounds, 0, -1)]
    return own + [name + age for age in ages for name in each]


def _by_action(actions: Actions) -> Floats:
    """[actions, features]. The last label is the one that no feature marks."""
    if actions.labels:
        return np.eye(len(actions))[:, :-1]
    values = np.array([actions.values(axis) for axis in actions.axes]).T
    spans = np.ptp(values, axis=0)
    return (values - values.min(axis=0)) / np.where(spans > 0, spans, 1.0)


class Features:
    def __init__(self, market: Market) -> None:
        self._tables = [_by_action(actions) for _, actions in market.observed_traders()]
        if market.parameters.observation == "last-price":
            levels = market.parameters.price_levels
            traded = np.column_stack([np.linspace(0, 1, levels), np.zeros(levels)])
            self._tables = [np.vstack([traded, (0.0, 1.0)])]

    def of(self, market: Market, remembered: Integers | None) -> Floats:
        """[traders, features, runs], given a Memory's digits."""
        parts = [np.empty((1, 0, market.runs))]
        if Need.FEATURES in market.provides:
            parts.append(market.features())
        elif Need.DISCRETE_STATE in market.provides:
            states = np.arange(market.state_count)[:, None]
            parts.append(1.0 * (market.discrete_state()[:, None] == states))
        for place, digit in enumerate(() if remembered is None else remembered):
            parts.append(self._tables[place % len(self._tables)][digit].swapaxes(1, 2))
        traders = len(market.traders)
        return np.hstack([np.broadcast_to(part, (traders, *part.shape[1:])) for part in parts])
