self-hosted-runner:
  labels: [mi300x]

# GitHub takes this key since September 2026, and actionlint 1.7.12 does not know it.
paths:
  "**/waveport-*.yml":
    ignore: ['unexpected key "cache-mode" for "(workflow|job)" section']
