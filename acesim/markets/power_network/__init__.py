"""A power exchange on a network of lines."""

from acesim.markets.power_network.market import PowerNetwork

__all__ = ["PowerNetwork"]
