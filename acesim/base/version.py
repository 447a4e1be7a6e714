"""The version of acesim, which is part of every result folder's hash."""

__version__ = "0.5.0"
