"""Runs and their entries: reading every format, finding runs in folders, and pairing them."""
