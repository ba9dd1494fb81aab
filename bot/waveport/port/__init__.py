"""Applies the safe fixes, and translates CUDA to HIP."""
