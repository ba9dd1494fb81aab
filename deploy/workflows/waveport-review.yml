# Reviews each pull request, then compiles it for AMD on a hosted machine. It needs no server and no
# GPU. The job that holds the code has no secret and can only read, so a fork's commit is built too.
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

  build:
    name: Build for AMD
    needs: review
    if: >-
      ${{ !cancelled() && (needs.review.outputs.job != ''
      || (needs.review.outputs.run-due == 'true' && github.event.pull_request
      && github.event.pull_request.head.repo.full_name != github.repository)) }}
    runs-on: ubuntu-24.04
    # The oldest release that you support.
    container: rocm/dev-ubuntu-24.04:7.0.2
    timeout-minutes: 45
    permissions:
      contents: read
    concurrency:
      group: waveport-gpu-${{ github.event.pull_request.number || github.sha }}
      cancel-in-progress: true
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
          ref: ${{ needs.review.outputs.sha || github.event.pull_request.head.sha }}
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

      - uses: YOUR-ORG/waveport@COMMIT-SHA
        with:
          mode: run
          backend: emulator
          job: ${{ needs.review.outputs.job }}
          sha: ${{ needs.review.outputs.sha || github.event.pull_request.head.sha }}
          base: ${{ needs.review.outputs.base || github.event.pull_request.base.sha }}
          infer: true

  report:
    name: Report the build
    needs: [review, build]
    if: ${{ always() && needs.review.outputs.job != '' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      actions: read # the build's result
      checks: write # its check
      contents: write # to resolve the thread of an error that is gone
      pull-requests: write # the compiler's comments
    steps:
      - uses: YOUR-ORG/waveport@COMMIT-SHA
        with:
          mode: report
          ticket: ${{ needs.review.outputs.ticket }}
          outcome: ${{ needs.build.result }}
