"""Builds PyTorch extensions for the emulator, and a `cuda` device for torch."""
