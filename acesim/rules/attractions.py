"""What the rules that keep a number for each action share. Arrays are [traders, actions, runs]."""

import numpy as np

from acesim.core.arrays import Floats, Integers
from acesim.core.errors import InputError
from acesim.core.kernel import kernel
from acesim.core.rule import Rule


def by_action(rule: Rule, key: str) -> Floats:
    """A parameter that is one number, or one for each action, as [traders, actions]."""
    given = getattr(rule.parameters, key)
    for name, count in zip(rule.names, rule.action_counts, strict=True):
        if isinstance(given, tuple) and len(given) != count:
            raise InputError(
                f'{key} lists {len(given)} numbers, but "{name}" has {count} actions; '
                "give one number, or one for each action"
            )
    return np.asarray(given, float) * rule.has_action


@kernel
def blend(values: Floats, keep: Floats, payoffs: Floats, weight: Floats) -> None:
    """values ← keep × values + weight × payoffs, where keep and weight are [traders, runs]."""
    for trader in range(values.shape[0]):
        kept, weights = keep[trader], weight[trader]
        for action in range(values.shape[1]):
            row, paid = values[trader, action], payoffs[trader, action]
            for run in range(len(row)):
                row[run] = kept[run] * row[run] + weights[run] * paid[run]


@kernel
def spread(values: Floats, counts: Integers) -> Floats:
    """[traders, runs]: the highest value of a trader's actions less the lowest."""
    traders, _, runs = values.shape
    highest, lowest = np.full((traders, runs), -np.inf), np.full((traders, runs), np.inf)
    for trader in range(traders):
        high, low = highest[trader], lowest[trader]
        for action in range(counts[trader]):
            row = values[trader, action]
            for run in range(runs):
                value = row[run]
                high[run], low[run] = max(high[run], value), min(low[run], value)
        for run in range(runs):
            high[run] -= low[run]
    return highest
