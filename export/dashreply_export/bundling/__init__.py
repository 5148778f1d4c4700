"""Builds a bundle from a catalogue and a set of models."""
