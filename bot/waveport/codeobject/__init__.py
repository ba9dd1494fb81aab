"""Reading and retargeting AMD GPU binaries."""
