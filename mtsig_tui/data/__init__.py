"""Runs and their entries, and lining them up."""
