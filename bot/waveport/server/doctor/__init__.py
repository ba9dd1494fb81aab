"""What `waveport doctor` examines. It changes nothing."""
