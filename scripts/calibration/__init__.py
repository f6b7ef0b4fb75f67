"""The simulations behind `make calibrate`."""
