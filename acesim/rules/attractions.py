"""What the rules that keep a number for each action share."""

import numpy as np

from acesim.base.arrays import Floats
from acesim.base.errors import InputError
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
