"""Plays a range of one case's runs, and keeps what its tables need."""
