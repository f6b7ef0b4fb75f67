"""From a plan to a result: reading, scoring, resampling and testing."""
