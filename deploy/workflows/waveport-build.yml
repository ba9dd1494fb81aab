# Compiles a change for AMD GPUs on a hosted machine, in AMD's ROCm container. It needs no GPU and
# no test. Checks that waveport.toml declares run in the emulator afterwards.
# Copy this file to .github/workflows/ on the default branch, and set the line marked SET THIS.
#
# With the App, delete the first two triggers, and put this in waveport.toml:
#   runner = { workflow = "waveport-build.yml", backend = "emulator" }
name: waveport build
run-name: waveport ${{ inputs.job || 'build' }}

on:
  pull_request:
  merge_group:
  workflow_dispatch:
    inputs:
      job:
        description: The App's id for this job
        required: true
        type: string
      sha:
        description: The commit to build
        required: true
        type: string
      repository:
        description: The repository that holds the commit, as owner/name; by default this one
        type: string
      backend:
        description: Not used, as a hosted machine has no GPU
        type: string
      base:
        description: The merge base. Only what the change reaches is built, and compared with it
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

concurrency:
  group: waveport-build-${{ inputs.job || github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

# A pull request's code must leave nothing for a later job. On Enterprise Server, delete this key.
cache-mode: none

jobs:
  build:
    name: Build for AMD
    runs-on: ubuntu-24.04
    # The oldest release that you support.
    container: rocm/dev-ubuntu-24.04:7.0.2
    timeout-minutes: 45
    steps:
      # Only the headers of ROCm's libraries: their binaries take gigabytes, and nothing is linked.
      - name: Install the build tools and the libraries' headers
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
          repository: ${{ inputs.repository || github.repository }}
          ref: ${{ inputs.sha || github.event.pull_request.head.sha || github.sha }}
          fetch-depth: 0
          persist-credentials: false

      # The job has no credentials, so a source that needs a private one is listed as not built.
      - name: Fetch the public submodules
        run: |
          git ls-files --stage | sed -n 's/^160000 .*\t//p' | xargs -r -d '\n' -n 1 \
            git -c url.https://github.com/.insteadOf=git@github.com: submodule update --init \
            --recursive --depth 1 -- || echo "Going on without some submodules."

      # Any wheel will do, as only its headers are read. Name the version that you build with.
      - name: Install PyTorch, if the sources include it
        run: |
          if git grep -qE '^ *# *include *[<"](torch|ATen|c10)/' -- '*.cu' '*.cuh' '*.hip' '*.h' '*.hpp'; then
            python3 -I -m venv "$RUNNER_TEMP/torch"
            "$RUNNER_TEMP/torch/bin/python" -I -m pip install --quiet --no-deps torch
            echo "$RUNNER_TEMP/torch/bin" >> "$GITHUB_PATH"
          fi

      # SET THIS to the repository that holds your copy of waveport, and a full commit SHA in it.
      - uses: YOUR-ORG/waveport@COMMIT-SHA
        with:
          mode: run
          backend: emulator
          job: ${{ inputs.job }}
          sha: ${{ inputs.sha || github.event.pull_request.head.sha || github.sha }}
          base: >-
            ${{ inputs.base || github.event.pull_request.base.sha
            || github.event.merge_group.base_sha }}
          task: ${{ inputs.task }}
          check: ${{ inputs.check }}
          knobs: ${{ inputs.knobs }}
