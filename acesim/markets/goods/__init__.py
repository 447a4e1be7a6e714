"""What markets share in which sellers face a given demand: `posted-price` and `cournot`."""
