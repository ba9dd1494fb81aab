"""Runs a project's own build and tests in the emulator. See docs/emulate.md."""
