"""Writing to a pull request: threads, the summary and replies."""
