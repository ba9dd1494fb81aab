"""A change's new findings, and its summary."""
