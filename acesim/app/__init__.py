"""The browser app, on Solara."""
