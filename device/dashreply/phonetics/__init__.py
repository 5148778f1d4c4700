"""Pronunciations and phonetic similarity."""
