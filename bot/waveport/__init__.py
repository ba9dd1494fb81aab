"""Keeps CUDA code working on AMD GPUs."""
