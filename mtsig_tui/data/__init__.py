"""Runs and their entries, and the code that aligns them and plans comparisons."""
