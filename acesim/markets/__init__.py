"""The built-in markets. Every module here is imported, which registers its market."""
