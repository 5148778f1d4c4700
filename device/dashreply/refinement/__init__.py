"""Normalises texting spelling with the two-phase model of Byun et al.: spacing correction, then spelling correction."""
