"""Parses, weights and repairs an N-best list."""
