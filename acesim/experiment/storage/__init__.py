"""The files of a result folder: how each kind is written, checked and replaced."""
