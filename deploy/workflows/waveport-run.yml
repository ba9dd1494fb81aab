# Runs a commit's tests and benchmarks on your AMD GPU when the waveport App asks for it.
# Copy this file to .github/workflows/ on the default branch, and set the line marked SET THIS.
name: waveport run
run-name: waveport ${{ inputs.job }}

on:
  workflow_dispatch:
    inputs:
      job:
        description: The App's id for this job
        required: true
        type: string
      sha:
        description: The commit to test
        required: true
        type: string
      repository:
        description: The repository that holds the commit, as owner/name; by default this one
        type: string
      backend:
        description: hip, or emulator on a runner that has no GPU
        type: string
        default: hip
      base:
        description: The merge base. Only what the change affects runs, and speed is compared
        type: string
      task:
        description: test, bench or tune, as a /port command asked
        type: string
      check:
        description: The only check to run
        type: string
      knobs:
        description: Values for knobs, as in BLOCK=128 UNROLL=4
        type: string

permissions:
  contents: read

# A pull request's code must leave nothing for a later job. On Enterprise Server, delete this key.
cache-mode: none

jobs:
  run:
    name: Tests and benchmarks
    runs-on: [self-hosted, mi300x]
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          repository: ${{ inputs.repository || github.repository }}
          ref: ${{ inputs.sha }}
          fetch-depth: 0
          persist-credentials: false

      # SET THIS to the repository that holds your copy of waveport, and a full commit SHA in it.
      - uses: YOUR-ORG/waveport@COMMIT-SHA
        with:
          mode: run
          backend: ${{ inputs.backend }}
          job: ${{ inputs.job }}
          sha: ${{ inputs.sha }}
          base: ${{ inputs.base }}
          task: ${{ inputs.task }}
          check: ${{ inputs.check }}
          knobs: ${{ inputs.knobs }}
          infer: true
