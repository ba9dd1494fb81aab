"""`waveport toolchain install`: a ROCm that builds and links, with no root and no GPU."""
