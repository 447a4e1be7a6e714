"""How much the future counts, for rules that look ahead."""

from acesim.core.rule import Setting

DISCOUNT = 0.95


def discount_of(given: float | None, setting: Setting, observes: bool) -> float:
    """Where nothing is observed, no action changes what the future looks like."""
    return next(own for own in (given, setting.discount, DISCOUNT * observes) if own is not None)
