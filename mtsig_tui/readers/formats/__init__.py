"""A file for each format, with `accepts(content)` and `read(content)`."""
