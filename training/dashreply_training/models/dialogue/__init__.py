"""Fits the dialogue act classifier."""
