"""Adapts the ranking weights and the catalogue to a recogniser's labelled logs."""
