"""Files at a commit or on disk, and the changes between them."""
