collect_ignore = ["samples"]  # their tests are run under `waveport emulate`
