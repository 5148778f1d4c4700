"""Readers and writers of tables, bundles and model directories."""
