"""Rules that evolve: one cycle of evaluation and selection, and four things that it may breed."""

from acesim.rules.evolution.formulas import GeneticProgramming
from acesim.rules.evolution.genetic import Genetic
from acesim.rules.evolution.machines import EvolutionaryProgramming
from acesim.rules.evolution.strategies import EvolutionStrategy

__all__ = ["EvolutionStrategy", "EvolutionaryProgramming", "Genetic", "GeneticProgramming"]
