"""Reads the tables that people and programs save."""
