"""The terminal app. Nothing that the first screen imports may load NumPy or sacreBLEU."""
