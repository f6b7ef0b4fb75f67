"""Comparisons as words, tables and files."""
