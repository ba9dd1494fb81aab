"""The runner's check, and the job behind it."""
