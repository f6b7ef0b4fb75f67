"""The records that make up a result."""
