"""Sentence analysis, mismatch rules and the neural models."""
