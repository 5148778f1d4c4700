"""Fits the paraphrase models."""
