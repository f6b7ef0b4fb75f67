"""Checks of the texts, the runs and the results, and the warnings that they give."""
