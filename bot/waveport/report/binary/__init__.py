"""What `inspect` and `retarget` say of a binary."""
