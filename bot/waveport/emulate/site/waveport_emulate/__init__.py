"""What runs inside the project's own Python under `waveport emulate`."""
