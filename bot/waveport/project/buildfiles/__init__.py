"""Build files, evaluated as each vendor's configuration would be, and never run."""
