"""Runs a project's checks on this machine and records what happened."""
