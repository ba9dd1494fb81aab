"""Rules for vendor guards and host logic."""
