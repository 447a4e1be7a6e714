"""One combination of a scenario's settings, and how its terms change."""
