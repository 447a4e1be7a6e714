"""Checks that a rule or a market keeps its contract, with messages that say what to mend."""

from acesim.checks.markets import check_market
from acesim.checks.rules import check_rule

__all__ = ["check_market", "check_rule"]
