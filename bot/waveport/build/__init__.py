"""The build step: what the compiler says of a change, with no GPU and no test."""
