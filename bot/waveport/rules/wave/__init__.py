"""Rules for code that counts on a warp of 32 lanes."""
