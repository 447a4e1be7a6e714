"""Keys that are drawn, or follow a series, in a market that knows nothing of it."""
