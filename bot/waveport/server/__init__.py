"""The GitHub App: a webhook in front of a durable queue."""
