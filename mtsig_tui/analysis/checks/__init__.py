"""What can be wrong with the texts, the runs or a result."""
