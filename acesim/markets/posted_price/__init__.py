"""Sellers who post prices."""

from acesim.markets.posted_price.market import PostedPrice

__all__ = ["PostedPrice"]
