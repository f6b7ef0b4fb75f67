"""Turns named columns into runs, for every format that is a table."""
