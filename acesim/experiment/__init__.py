"""Playing cases on workers, and storing and summarising the results."""
