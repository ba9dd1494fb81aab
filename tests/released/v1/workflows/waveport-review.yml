# Reviews each pull request. It needs no server, no GPU and no checkout.
# Copy this file to .github/workflows/. SET THIS in each `uses` of waveport: the repository that
# holds your copy of it, and a full commit SHA there.
name: waveport

on:
  pull_request:
    types: [opened, reopened, synchronize, ready_for_review]

permissions: {}

jobs:
  review:
    name: Review the change
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write # GitHub asks for write to resolve a thread; read is enough for all else
      pull-requests: write # the line comments and the summary
      checks: write # waveport's own checks
    concurrency:
      group: waveport-review-${{ github.event.pull_request.number }}
    steps:
      - uses: YOUR-ORG/waveport@COMMIT-SHA
        with:
          mode: review
