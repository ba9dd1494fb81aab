"""A review in words: its comments and its summary."""
