name: waveport
description: Reviews CUDA and HIP changes for AMD GPUs, answers /port, and runs tests on an MI300X.
branding:
  icon: cpu
  color: red

inputs:
  mode:
    description: >-
      `review` reviews the pull request or merge group, or answers the /port command, that started
      the workflow. After a fork's workflow run, it reviews that run's pull request.
      `run` runs the entries of waveport.toml on this machine. `report` ends a run's check.
    default: review
  token:
    description: For `review` and `report`, the token that reads and writes the pull request.
    default: ${{ github.token }}
  login:
    description: The account that `token` writes as. Only its comments count as waveport's own.
    default: github-actions[bot]
  runner:
    description: >-
      For `review`, the back end of the GPU job that depends on this one: none, hip, cuda,
      emulator, or `configured` to follow `runner` in waveport.toml.
    default: none
  sarif:
    description: For `review`, where to write SARIF. By default, in the runner's temporary folder.
    default: ""
  ticket:
    description: For `report`, that output of `review`.
    default: ""
  outcome:
    description: For `report`, the GPU job's `result`.
    default: ""
  path:
    description: For `run`, the folder to start from. The nearest waveport.toml at or above it applies.
    default: .
  backend:
    description: hip, cuda, emulator or auto. With hip, a machine that has no AMD GPU fails.
    default: hip
  job:
    description: The id of this job, recorded in the result.
    default: ""
  sha:
    description: The commit under test, recorded in the result.
    default: ""
  base:
    description: For `run`, the commit that the change starts from. It must have been fetched.
    default: ""
  task:
    description: For `run`, `test` leaves out the benchmarks, `bench` has them, `tune` sweeps knobs.
    default: ""
  check:
    description: For `run`, the name of the only entry to run.
    default: ""
  knobs:
    description: For `run`, values for knobs, as in `BLOCK=128 UNROLL=4`.
    default: ""
  infer:
    description: >-
      For `run` with a `base`, and no `check` or `knobs`, whether to draft and emulate a check for
      each changed kernel that has none.
    default: "false"
  python:
    description: The Python, 3.11 or newer, that waveport is installed with.
    default: python3
  cache:
    description: Whether `review` keeps its installation for the pull request's next push.
    default: "true"

outputs:
  findings:
    description: How many findings the change adds, notes aside.
    value: ${{ steps.review.outputs.findings }}
  critical:
    description: How many of them are critical.
    value: ${{ steps.review.outputs.critical }}
  high:
    description: How many of them are high.
    value: ${{ steps.review.outputs.high }}
  medium:
    description: How many of them are medium.
    value: ${{ steps.review.outputs.medium }}
  notes:
    description: How many notes the change adds.
    value: ${{ steps.review.outputs.notes }}
  gpu-files:
    description: How many GPU files the change touches.
    value: ${{ steps.review.outputs.gpu-files }}
  run-due:
    description: Whether the change calls for a run, as true or false, even if no `job` can follow.
    value: ${{ steps.review.outputs.run-due }}
  json:
    description: The path of the findings as JSON.
    value: ${{ steps.review.outputs.json }}
  sarif:
    description: The path of the findings as SARIF.
    value: ${{ steps.review.outputs.sarif }}
  number:
    description: The pull request that a GPU job belongs to, for its concurrency group.
    value: ${{ steps.review.outputs.number }}
  cancel:
    description: Whether that group is to be cancelled with no new job, as true or false.
    value: ${{ steps.review.outputs.cancel }}
  job:
    description: The id of the GPU job that is to follow. Empty if none is.
    value: ${{ steps.review.outputs.job }}
  sha:
    description: The commit that it is to check out.
    value: ${{ steps.review.outputs.sha }}
  base:
    description: Its input of that name.
    value: ${{ steps.review.outputs.base }}
  backend:
    description: Its input of that name.
    value: ${{ steps.review.outputs.backend }}
  task:
    description: Its input of that name.
    value: ${{ steps.review.outputs.task }}
  check:
    description: Its input of that name.
    value: ${{ steps.review.outputs.check }}
  knobs:
    description: Its input of that name.
    value: ${{ steps.review.outputs.knobs }}
  ticket:
    description: What `report` needs to know of that job.
    value: ${{ steps.review.outputs.ticket }}
  result:
    description: For `run`, the path of the result, a JSON file.
    value: ${{ steps.prepare.outputs.result }}

runs:
  using: composite
  steps:
    - name: Prepare
      id: prepare
      shell: bash
      env:
        MODE: ${{ inputs.mode }}
        PYTHON: ${{ inputs.python }}
        CACHE: ${{ inputs.cache }}
      run: |
        if [[ ! $MODE =~ ^(review|run|report)$ ]]; then
          echo "::error title=waveport::The input 'mode' must be 'review', 'run' or 'report'."
          exit 2
        fi
        work=$(mktemp -d "$RUNNER_TEMP/waveport.XXXXXX")
        # A runner with no route to a package index names its own installation in WAVEPORT_VENV.
        venv=${WAVEPORT_VENV:-$work/venv} use='' key=''
        if [ -z "${WAVEPORT_VENV:-}" ]; then
          if ! "$PYTHON" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
            echo "::error title=waveport::The input 'python' must name Python 3.11 or newer."
            exit 2
          fi
          use=review
          [ "$MODE" != run ] || use=local
          # Only for a pull request: whoever can write a cache that it reads can edit its workflow too.
          if [ "$MODE $CACHE $GITHUB_EVENT_NAME" = "review true pull_request" ]; then
            key=waveport-$({
              "$PYTHON" -I -c 'import sys; print(sys.version, sys.executable)'
              echo "$RUNNER_ARCH $RUNNER_TEMP"
              cd "$GITHUB_ACTION_PATH"
              find bot deploy pyproject.toml -type f | sort | xargs cat
            } | sha256sum | cut -c1-32)
            venv=$RUNNER_TEMP/$key
          fi
        fi
        enterprise=false
        [[ $GITHUB_API_URL != */api/v3 ]] || enterprise=true
        {
          echo "use=$use"
          echo "key=$key"
          echo "venv=$venv"
          echo "enterprise=$enterprise"
          echo "waveport=$venv/bin/waveport"
          echo "python=$venv/bin/python"
          echo "work=$work"
          echo "result=$work/result.json"
        } >> "$GITHUB_OUTPUT"

    - name: Restore the installation
      id: restore
      if: ${{ steps.prepare.outputs.key != '' }}
      uses: actions/cache/restore@cdf6c1fa76f9f475f3d7449005a359c84ca0f306 # v5.0.3
      with:
        key: ${{ steps.prepare.outputs.key }}
        path: ${{ steps.prepare.outputs.venv }}

    - name: Install waveport
      if: ${{ steps.prepare.outputs.use != '' && steps.restore.outputs.cache-hit != 'true' }}
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
        USE: ${{ steps.prepare.outputs.use }}
        VENV: ${{ steps.prepare.outputs.venv }}
        PIP_NO_CACHE_DIR: "1"
      run: exec "$PYTHON" -I "$GITHUB_ACTION_PATH/deploy/install.py" "$USE" "$VENV"

    - name: Keep the installation
      if: ${{ steps.prepare.outputs.key != '' && steps.restore.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@cdf6c1fa76f9f475f3d7449005a359c84ca0f306 # v5.0.3
      with:
        key: ${{ steps.prepare.outputs.key }}
        path: ${{ steps.prepare.outputs.venv }}

    - name: Run the tests and benchmarks
      if: ${{ inputs.mode == 'run' }}
      shell: bash
      env:
        WAVEPORT: ${{ steps.prepare.outputs.waveport }}
        RESULT: ${{ steps.prepare.outputs.result }}
        PROJECT: ${{ inputs.path }}
        BACKEND: ${{ inputs.backend }}
        JOB: ${{ inputs.job }}
        SHA: ${{ inputs.sha }}
        BASE: ${{ inputs.base }}
        TASK: ${{ inputs.task }}
        CHECK: ${{ inputs.check }}
        KNOBS: ${{ inputs.knobs }}
        INFER: ${{ inputs.infer }}
      # exec: a cancelled job signals only this process, and waveport must get that signal.
      run: |
        case $TASK in
          "") asked=() ;;
          test) asked=(--all --no-bench) ;;
          bench) asked=(--all) ;;
          tune) asked=(--all --tune) ;;
          *)
            echo "::error title=waveport::The input 'task' must be 'test', 'bench' or 'tune'."
            exit 2
            ;;
        esac
        if [ "$INFER" = true ] && [ -n "$BASE" ] && [ -z "$CHECK$KNOBS" ]; then
          asked+=(--infer)
        fi
        read -ra knobs <<< "$KNOBS"
        exec "$WAVEPORT" run --backend "$BACKEND" ${JOB:+"--job=$JOB"} ${SHA:+"--sha=$SHA"} \
          ${BASE:+"--base=$BASE"} ${CHECK:+"--check=$CHECK"} "${asked[@]}" "${knobs[@]/#/--set=}" \
          --output "$RESULT" --summary "$GITHUB_STEP_SUMMARY" -- "$PROJECT"

    - name: Upload the result
      if: ${{ always() && inputs.mode == 'run' && steps.prepare.outputs.enterprise == 'false' }}
      uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
      with:
        name: waveport-result
        path: ${{ steps.prepare.outputs.result }}
        if-no-files-found: error
        overwrite: true
        retention-days: 14

    - name: Prepare for Enterprise Server's artifacts
      id: enterprise
      if: ${{ always() && inputs.mode != 'review' && steps.prepare.outputs.enterprise == 'true' }}
      shell: bash
      run: |
        rm -rf "$GITHUB_WORKSPACE/.waveport-artifacts"
        cp -r "$GITHUB_ACTION_PATH/deploy/enterprise-artifacts" "$GITHUB_WORKSPACE/.waveport-artifacts"

    - name: Pass on the result on Enterprise Server
      if: ${{ always() && steps.enterprise.outcome == 'success' }}
      # Only an action in the workspace is left unread until its step runs.
      uses: ./.waveport-artifacts # zizmor: ignore[self-repository]
      with:
        mode: ${{ inputs.mode }}
        folder: ${{ steps.prepare.outputs.work }}

    - name: Review, answer or report
      id: review
      if: ${{ inputs.mode != 'run' }}
      shell: bash
      env:
        PYTHON: ${{ steps.prepare.outputs.python }}
        WAVEPORT_WORK: ${{ steps.prepare.outputs.work }}
        WAVEPORT_INPUT_MODE: ${{ inputs.mode }}
        WAVEPORT_INPUT_TOKEN: ${{ inputs.token }}
        WAVEPORT_INPUT_LOGIN: ${{ inputs.login }}
        WAVEPORT_INPUT_RUNNER: ${{ inputs.runner }}
        WAVEPORT_INPUT_SARIF: ${{ inputs.sarif }}
        WAVEPORT_INPUT_TICKET: ${{ inputs.ticket }}
        WAVEPORT_INPUT_OUTCOME: ${{ inputs.outcome }}
      run: exec "$PYTHON" -I -m waveport.action
