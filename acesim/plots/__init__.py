"""Plots that know no particular market: tables in, Axes out."""
