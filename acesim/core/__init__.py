"""The contracts of rules and markets."""
