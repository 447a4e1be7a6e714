"""Round-robin and evolutionary tournaments of a symmetric game."""

from acesim.markets.tournament.market import RoundRobin, Tournament

__all__ = ["RoundRobin", "Tournament"]
