"""From named columns to runs, for every format that is a table."""
