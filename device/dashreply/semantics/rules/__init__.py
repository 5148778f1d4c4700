"""The predicates of `mismatches.RULES`. Each takes two analyses and a `Context`, and returns whether they mismatch."""
