"""Fits rules to observed choices, with the very classes that simulate."""
