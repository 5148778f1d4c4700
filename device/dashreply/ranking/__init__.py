"""Ranks a shortlist, and decides confidences and the status."""
