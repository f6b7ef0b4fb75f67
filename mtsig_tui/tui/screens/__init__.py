"""A file for each screen and dialog."""
