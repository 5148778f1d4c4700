"""Catalogue files, grouping and migration."""
