"""Measures accuracy, speed and memory against peer implementations. `make bench` runs it."""
