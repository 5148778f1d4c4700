"""Fits the n-gram model and the two regressions of `dashreply.dictation`."""
