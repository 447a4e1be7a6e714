"""The result folder: how its files are written, checked and read."""
