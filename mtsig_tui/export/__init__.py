"""Writing results, and opening them again."""
