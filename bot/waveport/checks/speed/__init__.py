"""Benchmarks on a GPU: timing, comparing with the base, and sweeping knobs."""
