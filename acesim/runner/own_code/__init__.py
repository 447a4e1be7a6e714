"""A user's own rules and markets: what their code is, and how it reaches the workers."""
