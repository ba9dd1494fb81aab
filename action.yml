name: waveport
description: Runs a project's tests and benchmarks on an AMD GPU, and uploads the result.
branding:
  icon: cpu
  color: red

inputs:
  mode:
    description: What to do. `run` runs the entries of waveport.toml on this machine.
    required: true
  path:
    description: The folder to start from. The nearest waveport.toml at or above it applies.
    default: .
  backend:
    description: hip, cuda, emulator or auto. With hip, a machine that has no AMD GPU fails.
    default: hip
  job:
    description: The App's id for this job, recorded in the result.
    default: ""
  sha:
    description: The commit under test, recorded in the result.
    default: ""
  python:
    description: The Python, 3.11 or newer, that waveport is installed with.
    default: python3

outputs:
  result:
    description: The path of the result, a JSON file.
    value: ${{ steps.prepare.outputs.result }}

runs:
  using: composite
  steps:
    - name: Install waveport
      id: prepare
      shell: bash
      env:
        MODE: ${{ inputs.mode }}
        PYTHON: ${{ inputs.python }}
      run: |
        if [ "$MODE" != run ]; then
          echo "::error title=waveport::The input 'mode' must be 'run'."
          exit 2
        fi
        work=$(mktemp -d "$RUNNER_TEMP/waveport.XXXXXX")
        # A runner with no route to a package index names its own installation in WAVEPORT_VENV.
        venv=${WAVEPORT_VENV:-$work/venv}
        if [ -z "${WAVEPORT_VENV:-}" ]; then
          # -I keeps the working directory, which holds the code under test, off the import path.
          "$PYTHON" -I -m venv "$venv"
          "$venv/bin/python" -I -m pip install --quiet --no-cache-dir --disable-pip-version-check \
            --constraint "$GITHUB_ACTION_PATH/deploy/constraints.txt" "$GITHUB_ACTION_PATH"
        fi
        echo "waveport=$venv/bin/waveport" >> "$GITHUB_OUTPUT"
        echo "result=$work/result.json" >> "$GITHUB_OUTPUT"

    - name: Run the tests and benchmarks
      shell: bash
      env:
        WAVEPORT: ${{ steps.prepare.outputs.waveport }}
        RESULT: ${{ steps.prepare.outputs.result }}
        PROJECT: ${{ inputs.path }}
        BACKEND: ${{ inputs.backend }}
        JOB: ${{ inputs.job }}
        SHA: ${{ inputs.sha }}
      # exec: a cancelled job signals only this process, and waveport must get that signal.
      run: |
        exec "$WAVEPORT" run --backend "$BACKEND" ${JOB:+"--job=$JOB"} ${SHA:+"--sha=$SHA"} \
          --output "$RESULT" --summary "$GITHUB_STEP_SUMMARY" -- "$PROJECT"

    - name: Upload the result
      if: ${{ always() && steps.prepare.outcome == 'success' }}
      uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
      with:
        name: waveport-result
        path: ${{ steps.prepare.outputs.result }}
        if-no-files-found: error
        overwrite: true
        retention-days: 14
