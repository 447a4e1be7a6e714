"""The sealed-bid double auction."""

from acesim.markets.double_auction.market import DoubleAuction

__all__ = ["DoubleAuction"]
