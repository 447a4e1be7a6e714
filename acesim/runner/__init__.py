"""Cuts a job into pieces, gets them played, and puts them together."""
