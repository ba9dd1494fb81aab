"""A port in words."""
