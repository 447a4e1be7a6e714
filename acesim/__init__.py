"""acesim: what does this market do when its traders learn?

Public names load on first use, so that the command line and worker processes start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from acesim.core.version import __version__

if TYPE_CHECKING:
    from acesim.api import check, equilibrium, run
    from acesim.checks import check_market, check_rule
    from acesim.core.actions import Actions
    from acesim.core.batch import Batch
    from acesim.core.errors import ContractError, InputError
    from acesim.core.market import Market, Outcome
    from acesim.core.measures import Measure
    from acesim.core.needs import Feedback, Need, Observation
    from acesim.core.parameters import Entry
    from acesim.core.rule import Rule
    from acesim.core.series import Series
    from acesim.core.simple_rule import SimpleRule
    from acesim.environments import gymnasium_env, parallel_env
    from acesim.estimation.fits import Fit
    from acesim.estimation.fitting import fit
    from acesim.experiment.results import Results
    from acesim.experiment.store import open_results
    from acesim.markets.cournot import Cournot
    from acesim.markets.decision_process import CliffWalk, DecisionProcess
    from acesim.markets.decision_process.chains import n_step_distribution, stationary_distribution
    from acesim.markets.decision_process.solvers import (
        backward_induction,
        policy_iteration,
        value_iteration,
    )
    from acesim.markets.double_auction import DoubleAuction
    from acesim.markets.matrix_game import MatrixGame
    from acesim.markets.posted_price import PostedPrice
    from acesim.markets.tournament import Tournament
    from acesim.model import MarketModel, Trader
    from acesim.rules.beliefs import BestResponse, FictitiousPlay
    from acesim.rules.classic import FiveBits, GenerousTitForTat
    from acesim.rules.derivative_follower import DerivativeFollower
    from acesim.rules.evolution import (
        EvolutionaryProgramming,
        EvolutionStrategy,
        Genetic,
        GeneticProgramming,
    )
    from acesim.rules.ewa import Ewa
    from acesim.rules.fixed import Fixed
    from acesim.rules.neural import Adaline, DeepQ, NeuralNetwork
    from acesim.rules.neural.supervised import train_adaline, train_network, train_threshold_unit
    from acesim.rules.q_learning import QLearning
    from acesim.rules.random import Random
    from acesim.rules.roth_erev import ModifiedRothErev, RothErev
    from acesim.rules.truthful import Truthful
    from acesim.scenario.files import load
    from acesim.scenario.scenario import Scenario
    from acesim.studies import reproduce, reproduce_all

_HOMES = {
    "Actions": "core.actions",
    "Adaline": "rules.neural",
    "Batch": "core.batch",
    "BestResponse": "rules.beliefs",
    "CliffWalk": "markets.decision_process",
    "ContractError": "core.errors",
    "Cournot": "markets.cournot",
    "DecisionProcess": "markets.decision_process",
    "DeepQ": "rules.neural",
    "DerivativeFollower": "rules.derivative_follower",
    "DoubleAuction": "markets.double_auction",
    "Entry": "core.parameters",
    "EvolutionStrategy": "rules.evolution",
    "EvolutionaryProgramming": "rules.evolution",
    "Ewa": "rules.ewa",
    "Feedback": "core.needs",
    "FictitiousPlay": "rules.beliefs",
    "Fit": "estimation.fits",
    "FiveBits": "rules.classic",
    "Fixed": "rules.fixed",
    "GenerousTitForTat": "rules.classic",
    "Genetic": "rules.evolution",
    "GeneticProgramming": "rules.evolution",
    "InputError": "core.errors",
    "Market": "core.market",
    "MarketModel": "model",
    "MatrixGame": "markets.matrix_game",
    "Measure": "core.measures",
    "ModifiedRothErev": "rules.roth_erev",
    "Need": "core.needs",
    "NeuralNetwork": "rules.neural",
    "Observation": "core.needs",
    "Outcome": "core.market",
    "PostedPrice": "markets.posted_price",
    "QLearning": "rules.q_learning",
    "Random": "rules.random",
    "Results": "experiment.results",
    "RothErev": "rules.roth_erev",
    "Rule": "core.rule",
    "Scenario": "scenario.scenario",
    "Series": "core.series",
    "SimpleRule": "core.simple_rule",
    "Tournament": "markets.tournament",
    "Trader": "model",
    "Truthful": "rules.truthful",
    "backward_induction": "markets.decision_process.solvers",
    "check": "api",
    "check_market": "checks",
    "check_rule": "checks",
    "equilibrium": "api",
    "fit": "estimation.fitting",
    "gymnasium_env": "environments",
    "load": "scenario.files",
    "n_step_distribution": "markets.decision_process.chains",
    "open_results": "experiment.store",
    "parallel_env": "environments",
    "policy_iteration": "markets.decision_process.solvers",
    "reproduce": "studies",
    "reproduce_all": "studies",
    "run": "api",
    "stationary_distribution": "markets.decision_process.chains",
    "train_adaline": "rules.neural.supervised",
    "train_network": "rules.neural.supervised",
    "train_threshold_unit": "rules.neural.supervised",
    "value_iteration": "markets.decision_process.solvers",
}

__all__ = [
    "Actions", "Adaline", "Batch", "BestResponse", "CliffWalk", "ContractError", "Cournot",
    "DecisionProcess", "DeepQ", "DerivativeFollower", "DoubleAuction", "Entry", "EvolutionStrategy",
    "EvolutionaryProgramming", "Ewa", "Feedback", "FictitiousPlay", "Fit", "FiveBits", "Fixed",
    "GenerousTitForTat", "Genetic", "GeneticProgramming", "InputError", "Market", "MarketModel",
    "MatrixGame", "Measure", "ModifiedRothErev", "Need", "NeuralNetwork", "Observation", "Outcome",
    "PostedPrice", "QLearning", "Random", "Results", "RothErev", "Rule", "Scenario", "Series",
    "SimpleRule", "Tournament", "Trader", "Truthful", "__version__", "backward_induction", "check",
    "check_market", "check_rule", "equilibrium", "fit", "gymnasium_env", "load",
    "n_step_distribution", "open_results", "parallel_env", "policy_iteration", "reproduce",
    "reproduce_all", "run", "stationary_distribution", "train_adaline", "train_network",
    "train_threshold_unit", "value_iteration",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'acesim' has no attribute '{name}'")
    return getattr(import_module(f"acesim.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
