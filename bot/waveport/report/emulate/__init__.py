"""What `waveport emulate` prints."""
