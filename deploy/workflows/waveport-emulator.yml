# Reviews each pull request, then runs its checks in the emulator on a hosted machine. That job has
# no secret and can only read, so a fork's commit runs too.
# Copy this file to .github/workflows/. SET THIS in each `uses` of waveport: the repository that
# holds your copy of it, and a full commit SHA there.
name: waveport

on:
  pull_request:
    types: [opened, reopened, synchronize, ready_for_review, labeled, unlabeled]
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
      run-due: ${{ steps.waveport.outputs.run-due }}
      job: ${{ steps.waveport.outputs.job }}
      sha: ${{ steps.waveport.outputs.sha }}
      base: ${{ steps.waveport.outputs.base }}
      ticket: ${{ steps.waveport.outputs.ticket }}
    steps:
      - id: waveport
        uses: YOUR-ORG/waveport@COMMIT-SHA
        with:
          mode: review
          # A fork's run cannot write a check for the next job.
          runner: >-
            ${{ github.event.pull_request
            && github.event.pull_request.head.repo.full_name != github.repository
            && 'none' || 'emulator' }}

  emulation:
    name: Tests in the emulator
    needs: review
    if: >-
      ${{ !cancelled() && (needs.review.outputs.job != ''
      || (needs.review.outputs.run-due == 'true' && github.event.pull_request
      && github.event.pull_request.head.repo.full_name != github.repository)) }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    concurrency:
      group: waveport-gpu-${{ github.event.pull_request.number || github.sha }}
      cancel-in-progress: true
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ needs.review.outputs.sha || github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false

      # Install here what your tests need, such as torch, but not your own package.

      - uses: YOUR-ORG/waveport@COMMIT-SHA
        with:
          mode: run
          backend: emulator
          job: ${{ needs.review.outputs.job }}
          sha: ${{ needs.review.outputs.sha || github.event.pull_request.head.sha }}
          base: ${{ needs.review.outputs.base || github.event.pull_request.base.sha }}
          infer: true

  report:
    name: Report the run
    needs: [review, emulation]
    if: ${{ always() && needs.review.outputs.job != '' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      actions: read # the run's result
      checks: write # its check
      contents: write # to resolve the thread of an error that is gone
      pull-requests: write # what the result adds to the summary and the threads
    steps:
      - uses: YOUR-ORG/waveport@COMMIT-SHA
        with:
          mode: report
          ticket: ${{ needs.review.outputs.ticket }}
          outcome: ${{ needs.emulation.result }}
