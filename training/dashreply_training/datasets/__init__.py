"""Training examples derived from the corpus and from public data."""
