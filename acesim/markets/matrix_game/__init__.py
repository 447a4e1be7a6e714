"""Games given by a table of payoffs."""

from acesim.markets.matrix_game.market import MatrixGame

__all__ = ["MatrixGame"]
