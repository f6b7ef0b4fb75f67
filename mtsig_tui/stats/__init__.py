"""Statistics on NumPy arrays: resampling, p-values, confidence intervals and power."""
