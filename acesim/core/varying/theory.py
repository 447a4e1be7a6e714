"""What holds for a market over all the joint values of the keys that vary."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from acesim.core.market import Market

# What the engine and the rules settle once, and so must be alike at every joint value.
SHAPE = {
    **dict.fromkeys(("measures", "tallies", "details"), "what is measured"),
    **dict.fromkeys(("state_count", "feature_count"), "the number of states"),
    "provides": "what the market provides",
    "discount": "the discount that rules are told",
    "horizon": "the horizon that rules are told",
}

NOTE = (
    "Some keys vary: {}. Benchmarks are means over {} of each value's own, as if all traders knew "
    "it. A measure such as efficiency sets each round against that round's benchmark."
)


def differences(one: Market, other: Market) -> list[str]:
    differs = (name for name in SHAPE if getattr(one, name, 0) != getattr(other, name, 0))
    return list(dict.fromkeys(SHAPE[name] for name in differs))


def mean_of(values: Sequence[Any], shares: Sequence[float]) -> Any:
    """Of JSON values, number by number. What is not alike in all, and has no mean, is None."""
    first = values[0]
    if all(own == first for own in values):
        return first
    if all(isinstance(own, dict) for own in values):
        return {key: mean_of([own.get(key) for own in values], shares) for key in first}
    if all(isinstance(own, list) and len(own) == len(first) for own in values):
        return [mean_of(column, shares) for column in zip(*values, strict=True)]
    if all(isinstance(own, int | float) and not isinstance(own, bool) for own in values):
        return float(f"{np.dot(values, shares):.12g}")
    return None
