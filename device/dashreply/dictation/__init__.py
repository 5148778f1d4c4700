"""Turns an N-best list into the driver's own words, ready to send."""
