"""Benchmarks: every timing comes with a check that the timed result was right."""
