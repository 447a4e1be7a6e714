"""Compiled steps, the loop that calls them, and random draws."""
