"""acesim: what does this market do when its traders learn?

Public names load on first use, so that the command line and worker processes start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from acesim.core.version import __version__

if TYPE_CHECKING:
    from acesim.api import run
    from acesim.core.actions import Actions
    from acesim.core.batch import Batch
    from acesim.core.errors import ContractError, InputError
    from acesim.core.market import Market, Outcome
    from acesim.core.measures import Measure
    from acesim.core.needs import Feedback, Need, Observation
    from acesim.core.parameters import Entry
    from acesim.core.rule import Rule
    from acesim.experiment.results import Results
    from acesim.experiment.store import open_results
    from acesim.markets.double_auction import DoubleAuction
    from acesim.model import MarketModel, Trader
    from acesim.rules.fixed import Fixed
    from acesim.rules.random import Random
    from acesim.rules.roth_erev import ModifiedRothErev, RothErev
    from acesim.rules.truthful import Truthful
    from acesim.scenario.files import load
    from acesim.scenario.scenario import Scenario
    from acesim.studies import reproduce

_HOMES = {
    "Actions": "core.actions",
    "Batch": "core.batch",
    "ContractError": "core.errors",
    "DoubleAuction": "markets.double_auction",
    "Entry": "core.parameters",
    "Feedback": "core.needs",
    "Fixed": "rules.fixed",
    "InputError": "core.errors",
    "Market": "core.market",
    "MarketModel": "model",
    "Measure": "core.measures",
    "ModifiedRothErev": "rules.roth_erev",
    "Need": "core.needs",
    "Observation": "core.needs",
    "Outcome": "core.market",
    "Random": "rules.random",
    "Results": "experiment.results",
    "RothErev": "rules.roth_erev",
    "Rule": "core.rule",
    "Scenario": "scenario.scenario",
    "Trader": "model",
    "Truthful": "rules.truthful",
    "load": "scenario.files",
    "open_results": "experiment.store",
    "reproduce": "studies",
    "run": "api",
}

__all__ = [
    "Actions", "Batch", "ContractError", "DoubleAuction", "Entry", "Feedback", "Fixed",
    "InputError", "Market", "MarketModel", "Measure", "ModifiedRothErev", "Need", "Observation",
    "Outcome", "Random", "Results", "RothErev", "Rule", "Scenario", "Trader", "Truthful",
    "__version__", "load", "open_results", "reproduce", "run",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'acesim' has no attribute '{name}'")
    return getattr(import_module(f"acesim.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
