"""The metrics. Each gives statistics for every entry, and computes a score from their sums."""
