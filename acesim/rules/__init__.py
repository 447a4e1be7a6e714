"""The built-in rules. Every module here is imported, which registers its rules."""
