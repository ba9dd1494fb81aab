"""Findings for terminals and programs."""
