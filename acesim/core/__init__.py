"""The contracts of markets and rules, the round loop and random draws."""
