"""The programs that a build finds in place of nvcc, hipcc and their kin."""
