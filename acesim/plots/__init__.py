"""Plots: tables in, Axes out."""
