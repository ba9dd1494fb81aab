"""The compiler's verdict in words."""
