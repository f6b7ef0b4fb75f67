"""Arrays in, numbers out: resampling, p-values, intervals, power and ranks."""
