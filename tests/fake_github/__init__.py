"""A strict, stateful GitHub on loopback, backed by real git repositories."""
