"""The file formats, with one module for each family.

Each format has a function that recognises it and one that reads it. `io/registry.py` lists them.
"""
