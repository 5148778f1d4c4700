"""Verification and benchmarks that run on the head unit, with only the runtime's dependencies."""
