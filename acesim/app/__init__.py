"""The browser app, on Mesa's SolaraViz."""
