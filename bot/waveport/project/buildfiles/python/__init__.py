"""setup.py, read through its syntax tree."""
