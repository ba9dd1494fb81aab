# waveport-run.yml for a runner that is attached to another repository than a private source.
# Copy this file to .github/workflows/ of the runner's repository, and set the line marked SET THIS.
# There, make the secret WAVEPORT_SOURCE_TOKEN: a token that can only read the sources' contents.
# On Enterprise Server, use version 3 of both artifact actions, and delete `overwrite`.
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
        description: The repository that holds the commit, as owner/name
        required: true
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
  # The only job with the token. It runs nothing of the source, and must not share the GPU's machine.
  fetch:
    name: Fetch the source
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - name: Refuse to show the source in public
        if: ${{ !github.event.repository.private }}
        run: |
          echo "::error title=waveport::This repository is public, so anyone could read the source."
          exit 1

      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          repository: ${{ inputs.repository }}
          ref: ${{ inputs.sha }}
          token: ${{ secrets.WAVEPORT_SOURCE_TOKEN || github.token }}
          fetch-depth: 0
          persist-credentials: false

      - name: Pack the commit and its history
        run: git bundle create --quiet "$RUNNER_TEMP/source.bundle" HEAD

      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: waveport-source
          path: ${{ runner.temp }}/source.bundle
          if-no-files-found: error
          overwrite: true
          retention-days: 1

  run:
    name: Tests and benchmarks
    needs: fetch
    runs-on: [self-hosted, mi300x]
    timeout-minutes: 120
    steps:
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          name: waveport-source
          path: ${{ runner.temp }}

      - name: Unpack the commit
        env:
          SHA: ${{ inputs.sha }}
        run: |
          find "$GITHUB_WORKSPACE" -mindepth 1 -delete
          git init --quiet
          git fetch --quiet "$RUNNER_TEMP/source.bundle" HEAD
          git checkout --quiet --detach "$SHA"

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
