"""Metrics: statistics for each entry, and a vectorised score from their sums."""
