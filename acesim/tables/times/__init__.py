"""When the rows of a table are."""
