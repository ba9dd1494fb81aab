# Answers `/port` commands. They reach a GPU once waveport.toml on the default branch has `runner`.
# It also gives a fork's pull request its comments and checks, which that one's own run cannot write.
# The job that can write never checks out a pull request; the job that runs its code can only read.
# Copy this file to .github/workflows/. SET THIS in each `uses` of waveport: the repository that
# holds your copy of it, and a full commit SHA there.
name: waveport commands

on:
  # zizmor flags this trigger whatever the jobs do, and GitHub has no other for the conversation.
  # Its danger is running a stranger's code with write access. Here that code runs only in `gpu`,
  # which can only read, has no secret, and starts only for a SHA that a maintainer approved.
  issue_comment: # zizmor: ignore[dangerous-triggers]
    types: [created]
  pull_request_review_comment:
    types: [created]
  # The same holds here. Of the run that ended, only its commit and its result are read, as data.
  workflow_run: # zizmor: ignore[dangerous-triggers]
    workflows: [waveport]
    types: [completed]

permissions: {}

# A pull request's code must leave nothing for a later job. On Enterprise Server, delete this key.
cache-mode: none

jobs:
  command:
    name: Answer the command, or review for a fork
    if: >-
      ${{ (contains(github.event.comment.body, '/port') && github.event.comment.user.type != 'Bot'
      && (github.event.issue.pull_request || github.event.pull_request))
      || (github.event.workflow_run.event == 'pull_request'
      && github.event.workflow_run.head_repository.full_name != github.repository) }}
    # A fork's reviews take turns. Each command has a group of its own, so none is dropped.
    concurrency:
      group: >-
        waveport-fork-${{ github.event.workflow_run.head_repository.id || github.run_id }}-${{
        github.event.workflow_run.head_branch }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      actions: read # the result of a fork's build
      contents: write # the commits of `/port` and `/port fix`, and resolving a thread
      pull-requests: write # reactions, replies and the follow-up pull request
      checks: write # waveport's own checks
    outputs:
      number: ${{ steps.waveport.outputs.number }}
      cancel: ${{ steps.waveport.outputs.cancel }}
      job: ${{ steps.waveport.outputs.job }}
      sha: ${{ steps.waveport.outputs.sha }}
      base: ${{ steps.waveport.outputs.base }}
      backend: ${{ steps.waveport.outputs.backend }}
      ticket: ${{ steps.waveport.outputs.ticket }}
      task: ${{ steps.waveport.outputs.task }}
      check: ${{ steps.waveport.outputs.check }}
      knobs: ${{ steps.waveport.outputs.knobs }}
    steps:
      - id: waveport
        uses: YOUR-ORG/waveport@COMMIT-SHA
        with:
          mode: review
          runner: configured

  gpu:
    name: Tests and benchmarks
    needs: command
    if: ${{ !cancelled() && needs.command.outputs.job != '' }}
    runs-on: >-
      ${{ needs.command.outputs.backend == 'emulator' && 'ubuntu-24.04'
      || fromJSON('["self-hosted", "mi300x"]') }}
    # This result takes the place of the pull request's own, so a hosted machine must compile too.
    container: ${{ needs.command.outputs.backend == 'emulator' && 'rocm/dev-ubuntu-24.04:7.0.2' || '' }}
    timeout-minutes: 120
    permissions:
      contents: read
    concurrency:
      group: waveport-gpu-${{ needs.command.outputs.number }}
      cancel-in-progress: true
    steps:
      # Only the headers of ROCm's libraries: their binaries take gigabytes, and nothing is linked.
      - name: Install the build tools and the libraries' headers
        if: ${{ needs.command.outputs.backend == 'emulator' }}
        run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends cmake g++ git make python3-dev python3-venv
          # The workspace belongs to the machine's user, and the container runs as root.
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          cd "$(mktemp -d)"
          for name in rocprim hipcub rocthrust hipblas hipblas-common hipblaslt rocblas hipsparse \
            rocsparse hipsolver rocsolver hiprand rocrand hipfft rocfft rocwmma rccl; do
            apt-get download -qq "$name-dev" || echo "Going on without $name."
          done
          find . -name '*.deb' -exec dpkg-deb --extract {} / ';'

      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ needs.command.outputs.sha }}
          fetch-depth: 0
          persist-credentials: false

      # The job has no credentials, so a source that needs a private one is listed as not built.
      - name: Fetch the public submodules
        if: ${{ needs.command.outputs.backend == 'emulator' }}
        run: |
          git ls-files --stage | sed -n 's/^160000 .*\t//p' | xargs -r -d '\n' -n 1 \
            git -c url.https://github.com/.insteadOf=git@github.com: submodule update --init \
            --recursive --depth 1 -- || echo "Going on without some submodules."

      # Any wheel will do, as only its headers are read. Name the version that you build with.
      - name: Install PyTorch, if the sources include it
        if: ${{ needs.command.outputs.backend == 'emulator' }}
        # The path that it adds is fixed, and this job is there to run the pull request's code.
        run: | # zizmor: ignore[github-env]
          if git grep -qE '^ *# *include *[<"](torch|ATen|c10)/' -- '*.cu' '*.cuh' '*.hip' '*.h' '*.hpp'; then
            python3 -I -m venv "$RUNNER_TEMP/torch"
            "$RUNNER_TEMP/torch/bin/python" -I -m pip install --quiet --no-deps torch
            echo "$RUNNER_TEMP/torch/bin" >> "$GITHUB_PATH"
          fi

      - uses: YOUR-ORG/waveport@COMMIT-SHA
        with:
          mode: run
          backend: ${{ needs.command.outputs.backend }}
          job: ${{ needs.command.outputs.job }}
          sha: ${{ needs.command.outputs.sha }}
          base: ${{ needs.command.outputs.base }}
          task: ${{ needs.command.outputs.task }}
          check: ${{ needs.command.outputs.check }}
          knobs: ${{ needs.command.outputs.knobs }}
          infer: true

  report:
    name: Report the run
    needs: [command, gpu]
    if: ${{ always() && needs.command.outputs.job != '' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      actions: read # the GPU job's result
      checks: write # the run's check
      contents: write # to resolve the thread of an error that is gone
      pull-requests: write # the reply, and what the result adds to the summary and the threads
    steps:
      - uses: YOUR-ORG/waveport@COMMIT-SHA
        with:
          mode: report
          ticket: ${{ needs.command.outputs.ticket }}
          outcome: ${{ needs.gpu.result }}

  cancel:
    name: Cancel the run
    needs: command
    if: ${{ !cancelled() && needs.command.outputs.cancel == 'true' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    concurrency:
      group: waveport-gpu-${{ needs.command.outputs.number }}
      cancel-in-progress: true
    steps:
      - run: echo "Joining the GPU job's concurrency group has cancelled it."
