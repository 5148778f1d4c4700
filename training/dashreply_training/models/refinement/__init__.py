"""Fits and evaluates the two phases of the refiner."""
