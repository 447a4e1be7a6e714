"""Errors, limits, and the types of keys and arrays."""
