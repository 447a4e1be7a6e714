"""Finite Markov decision processes."""

from acesim.markets.decision_process.cliff_walk import CliffWalk
from acesim.markets.decision_process.market import DecisionProcess

__all__ = ["CliffWalk", "DecisionProcess"]
