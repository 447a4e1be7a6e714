"""What the tables of a job show: means, endings, comparisons and sensitivity."""
