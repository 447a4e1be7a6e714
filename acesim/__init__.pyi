# The public names. `__init__.py` reads this list, and so do editors and type checkers.

from .api import check as check, equilibrium as equilibrium, run as run
from .app.from_python import viz as viz
from .base.errors import ContractError as ContractError, InputError as InputError
from .base.parameters import Entry as Entry
from .base.version import __version__ as __version__
from .cases.varying.keys import levels_of as levels_of
from .checks import check_market as check_market, check_rule as check_rule
from .core.actions import Actions as Actions
from .core.market import Assumption as Assumption, Market as Market, Outcome as Outcome
from .core.measures import Measure as Measure
from .core.needs import Feedback as Feedback, Need as Need, Observation as Observation
from .core.outputs import Picture as Picture, Record as Record, Table as Table
from .core.rule import Rule as Rule
from .core.simple_rule import SimpleRule as SimpleRule
from .core.variants import Variant as Variant
from .engine.batch import Batch as Batch
from .environments import gymnasium_env as gymnasium_env, parallel_env as parallel_env
from .estimation.fits import Fit as Fit
from .estimation.fitting import fit as fit
from .inputs.series import Series as Series
from .judging.judge import judge as judge
from .judging.judgement import Judgement as Judgement
from .kernels.steps import compiled as compiled, step as step
from .markets.cournot import Cournot as Cournot
from .markets.decision_process import CliffWalk as CliffWalk, DecisionProcess as DecisionProcess
from .markets.decision_process.chains import (
    n_step_distribution as n_step_distribution,
    stationary_distribution as stationary_distribution,
)
from .markets.decision_process.solvers import (
    backward_induction as backward_induction,
    policy_iteration as policy_iteration,
    value_iteration as value_iteration,
)
from .markets.double_auction import DoubleAuction as DoubleAuction
from .markets.matrix_game import MatrixGame as MatrixGame
from .markets.posted_price import PostedPrice as PostedPrice
from .markets.power_network import PowerNetwork as PowerNetwork
from .markets.tournament import Tournament as Tournament
from .model import MarketModel as MarketModel, Trader as Trader
from .overview import available as available
from .plots.run import CaseView as CaseView, RunView as RunView
from .results.results import Results as Results
from .rules.beliefs import BestResponse as BestResponse, FictitiousPlay as FictitiousPlay
from .rules.classic import FiveBits as FiveBits, GenerousTitForTat as GenerousTitForTat
from .rules.derivative_follower import DerivativeFollower as DerivativeFollower
from .rules.evolution import (
    EvolutionaryProgramming as EvolutionaryProgramming,
    EvolutionStrategy as EvolutionStrategy,
    Genetic as Genetic,
    GeneticProgramming as GeneticProgramming,
)
from .rules.ewa import Ewa as Ewa
from .rules.fixed import Fixed as Fixed
from .rules.neural import Adaline as Adaline, DeepQ as DeepQ, NeuralNetwork as NeuralNetwork
from .rules.neural.supervised import (
    train_adaline as train_adaline,
    train_network as train_network,
    train_threshold_unit as train_threshold_unit,
)
from .rules.no_regret import Hedge as Hedge, RegretMatching as RegretMatching
from .rules.q_learning import QLearning as QLearning
from .rules.random import Random as Random
from .rules.roth_erev import ModifiedRothErev as ModifiedRothErev, RothErev as RothErev
from .rules.truthful import Truthful as Truthful
from .scenario.copying import new as new
from .scenario.files import load as load
from .scenario.scenario import Scenario as Scenario
from .scenario.schema import schema as schema
from .storage.opening import open_results as open_results
from .studies import reproduce as reproduce, reproduce_all as reproduce_all
from .studies.reports import write_report as write_report, write_up as write_up
