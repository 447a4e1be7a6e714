"""Turns the series and formulas of a case into one number for each round."""
