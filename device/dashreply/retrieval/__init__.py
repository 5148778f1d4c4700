"""The catalogue, its index and the retrieval of a shortlist."""
