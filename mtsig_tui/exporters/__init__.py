"""A file for each format in which a result is written."""
