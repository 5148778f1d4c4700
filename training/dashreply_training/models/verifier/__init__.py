"""Fits the pair verifier, a small cross-encoder."""
