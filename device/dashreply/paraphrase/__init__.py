"""Paraphrase detection and clustering."""
