"""A finished job as its user gets it, with its pictures."""
