# Reviews each pull request, then runs its checks in the emulator on a hosted machine. That job has
# no secret and can only read, so a fork's commit runs too.
# Copy this file to .github/workflows/. SET THIS in each `uses` of waveport: the repository that
# holds your copy of it, and a full commit SHA there.
name: waveport

on:
  pull_request:
    types: [opened, reopened, synchronize, ready_for_review]

permissions: {}

# A pull request's code must leave nothing for a later job. On Enterprise Server, delete this key.
cache-mode: none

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
    outputs:
      gpu-files: ${{ steps.waveport.outputs.gpu-files }}
    steps:
      - id: waveport
        uses: YOUR-ORG/waveport@COMMIT-SHA
        with:
          mode: review

  emulation:
    name: emulation
    needs: review
    if: >-
      ${{ !cancelled() && !github.event.pull_request.draft
      && needs.review.outputs.gpu-files != '' && needs.review.outputs.gpu-files != '0' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    concurrency:
      group: waveport-gpu-${{ github.event.pull_request.number }}
      cancel-in-progress: true
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          persist-credentials: false
      - uses: YOUR-ORG/waveport@COMMIT-SHA
        with:
          mode: run
          backend: emulator
          sha: ${{ github.event.pull_request.head.sha }}
