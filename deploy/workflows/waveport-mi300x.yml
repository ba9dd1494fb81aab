# Reviews each pull request, then runs its tests and benchmarks on your MI300X. A fork's commit
# waits for `/port test SHA`: that needs waveport-commands.yml, and `runner.backend = "hip"` in
# waveport.toml. A fork can also edit this file, so use it in a private repository, or require
# approval for every outside contributor's workflows.
# Copy this file to .github/workflows/. SET THIS in each `uses` of waveport: the repository that
# holds your copy of it, and a full commit SHA there.
name: waveport

on:
  pull_request:
    types: [opened, reopened, synchronize, ready_for_review, closed, labeled, unlabeled]
  merge_group:

permissions: {}

# A pull request's code must leave nothing for a later job. On Enterprise Server, delete this key.
cache-mode: none

jobs:
  review:
    name: Review the change
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    cache-mode: write # for waveport's own installation. On Enterprise Server, delete this key too.
    permissions:
      contents: write # GitHub asks for write to resolve a thread; read is enough for all else
      pull-requests: write # the line comments and the summary
      checks: write # waveport's own checks
    concurrency:
      group: waveport-review-${{ github.event.pull_request.number || github.sha }}
    outputs:
      number: ${{ steps.waveport.outputs.number }}
      cancel: ${{ steps.waveport.outputs.cancel }}
      job: ${{ steps.waveport.outputs.job }}
      sha: ${{ steps.waveport.outputs.sha }}
      base: ${{ steps.waveport.outputs.base }}
      backend: ${{ steps.waveport.outputs.backend }}
      ticket: ${{ steps.waveport.outputs.ticket }}
    steps:
      - id: waveport
        uses: YOUR-ORG/waveport@COMMIT-SHA
        with:
          mode: review
          runner: hip

  gpu:
    name: Tests and benchmarks
    needs: review
    if: >-
      ${{ !cancelled() && needs.review.outputs.job != ''
      && (github.event_name == 'merge_group'
      || github.event.pull_request.head.repo.full_name == github.repository) }}
    runs-on: [self-hosted, mi300x]
    timeout-minutes: 120
    permissions:
      contents: read
    concurrency:
      group: waveport-gpu-${{ needs.review.outputs.number }}
      cancel-in-progress: true
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ needs.review.outputs.sha }}
          fetch-depth: 0
          persist-credentials: false
      - uses: YOUR-ORG/waveport@COMMIT-SHA
        with:
          mode: run
          backend: ${{ needs.review.outputs.backend }}
          job: ${{ needs.review.outputs.job }}
          sha: ${{ needs.review.outputs.sha }}
          base: ${{ needs.review.outputs.base }}
          infer: true

  report:
    name: Report the run
    needs: [review, gpu]
    if: >-
      ${{ always() && needs.review.outputs.job != ''
      && (github.event_name == 'merge_group'
      || github.event.pull_request.head.repo.full_name == github.repository) }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      actions: read # the GPU job's result
      checks: write # the run's check
      contents: read # the lines that the result is about
      pull-requests: write # what the result adds to the summary and the threads
    steps:
      - uses: YOUR-ORG/waveport@COMMIT-SHA
        with:
          mode: report
          ticket: ${{ needs.review.outputs.ticket }}
          outcome: ${{ needs.gpu.result }}

  cancel:
    name: Cancel the run
    needs: review
    if: ${{ !cancelled() && needs.review.outputs.cancel == 'true' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    concurrency:
      group: waveport-gpu-${{ needs.review.outputs.number }}
      cancel-in-progress: true
    steps:
      - run: echo "Joining the GPU job's concurrency group has cancelled it."
