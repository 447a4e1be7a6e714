"""Plays the rounds of a batch of runs, with a file for each optional feature."""
