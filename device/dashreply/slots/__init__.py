"""Slot types, and the extraction of their values."""
