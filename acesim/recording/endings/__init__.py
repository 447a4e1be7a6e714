"""Samples the play for the evidence of how a case ended."""
