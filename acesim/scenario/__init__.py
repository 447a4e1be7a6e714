"""Reading and validating scenario files and tables."""
