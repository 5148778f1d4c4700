"""Fits each model of the bundle."""
