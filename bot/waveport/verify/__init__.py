"""The one gate for edits that waveport writes: it scans, builds for both vendors, and runs."""
