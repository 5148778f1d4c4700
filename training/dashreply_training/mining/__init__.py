"""Mines a catalogue from a log of real messages, withholding private content."""

MIN_SENDERS = 5  # of any text that is copied from a log; its minimum occurrence count if the log has no senders
