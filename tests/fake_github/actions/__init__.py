"""GitHub Actions: workflow files, their runs, and a runner that executes their steps."""
