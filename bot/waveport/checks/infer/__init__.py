"""Drafts a `[[check]]` from a kernel's signature, its launch site and its indexing."""
