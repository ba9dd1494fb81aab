"""waveport run"""

import os
import shlex
import signal
import sys
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter
from rich.console import Console

from waveport.checks.options import DEFAULT_BUDGET_SECONDS, OptionError, Options
from waveport.cli.usage import UsageError
from waveport.config import CONFIG_FILE, Config, ConfigError, parse_config
from waveport.process import end_children
from waveport.report.build.annotations import build_annotations
from waveport.report.formats.annotations import annotation_line
from waveport.report.markdown import printable
from waveport.report.run.markdown import run_markdown
from waveport.report.run.terminal import print_run
from waveport.results import Backend, RunResult
from waveport.runner.session import BackendChoice, run_project
from waveport.runner.verdict import Verdict, built_nothing, judge
from waveport.trees.git import GitError


def run(
    path: Path = Path(),
    /,
    *,
    backend: BackendChoice = "auto",
    base: str | None = None,
    format: Literal["text", "json"] = "text",
    everything: Annotated[bool, Parameter(name="--all")] = False,
    infer: bool = False,
    check: list[str] | None = None,
    case: str | None = None,
    timing: str | None = None,
    no_build: bool = False,
    require_build: bool = False,
    no_bench: bool = False,
    no_reference: bool = False,
    overrides: Annotated[list[str] | None, Parameter(name="--set")] = None,
    tune: bool = False,
    budget: float = DEFAULT_BUDGET_SECONDS,
    prefix: str | None = None,
    simulated: bool = False,
    dump: Path = Options.dump,
    output: Path | None = None,
    summary: Path | None = None,
    job: str | None = None,
    sha: str | None = None,
) -> int:
    """Build for AMD, then run the checks, tests and benchmarks that waveport.toml declares.

    Parameters
    ----------
    path
        Where to start. The nearest waveport.toml at or above it applies.
    backend
        `auto` is `hip` where there is an AMD GPU, else `emulator`. `hip` and `cuda` fail
        without their GPU, or if no test ran.
    base
        The git revision that the change starts from. Only what the change can affect is built and
        checked, and errors, resources and benchmarks are compared with it. Commands always run.
    format
        What goes to standard output.
    everything
        With --base, also run the checks that the change cannot affect.
    infer
        Also draft and emulate a check for each kernel under PATH that has none; with --base, for
        each that the change touches.
    check
        Run only this check or command. May be repeated.
    case
        Run only the cases that have these values, as in rows=33,cols=1000.
    timing
        Report only the time of this named launch.
    no_build
        Leave out the build step, which runs wherever a HIP compiler is found.
    require_build
        Exit with 1 if nothing was built, unless the change reaches nothing that AMD builds.
    no_bench
        Correctness only.
    no_reference
        Launch each case once and compare nothing, as for a profiler.
    overrides
        Give a knob a value, as in BLOCK=512. May be repeated.
    tune
        Look for the fastest correct setting of the knobs.
    budget
        Seconds after which --tune starts no further setting of a check.
    prefix
        Start kernels, references and commands through this: a sandbox, a profiler or a
        simulator. By default, WAVEPORT_PREFIX.
    simulated
        The prefix is a GPU simulator: no device is needed, and nothing is timed.
    dump
        The folder for outputs that have compare = "dump".
    output
        Also write the result here, as JSON, whatever happens.
    summary
        Also append the result here, as Markdown.
    job
        An id to record in the result.
    sha
        The commit to record in the result.
    """
    unprobed: Backend = "emulator" if backend == "auto" else backend

    def without_entries(error: str) -> RunResult:
        return RunResult(job=job, sha=sha, backend=unprobed, error=error)

    def publish(result: RunResult) -> None:
        if format == "json":
            sys.stdout.buffer.write(result.to_json().encode())  # JSON is UTF-8 in any locale
        _write(output, "w", result.to_json())
        _write(summary, "a", run_markdown(result, result.claimed) + "\n")

    # Written first, so that even a killed run leaves a true result.
    _write(output, "w", without_entries("It was stopped before it finished.").to_json())
    before = signal.signal(signal.SIGTERM, _cancel)
    try:
        root, config = _nearest_config(path)
        if not budget > 0:
            raise UsageError("--budget should be above 0")
        if require_build and no_build:
            raise UsageError("--require-build and --no-build exclude each other")
        options = Options(
            base=base,
            everything=everything,
            names=tuple(check or ()),
            case=case,
            timing=timing,
            build=not no_build,
            bench=not no_bench,
            infer=infer,
            infer_within=path.resolve(),
            reference=not no_reference,
            overrides=dict(map(_assignment, overrides or ())),
            tune=tune,
            budget=budget,
            prefix=command_prefix(prefix),
            simulated=simulated,
            dump=dump,
        )
        result = run_project(root, config, backend=backend, options=options, progress=show_progress)
    except (ConfigError, GitError, OptionError, UsageError) as error:
        publish(without_entries(str(error)))
        raise UsageError(str(error)) from None
    finally:
        signal.signal(signal.SIGTERM, before)

    result = result.model_copy(update={"job": job, "sha": sha})
    if format == "text":
        print_run(result, Console())
    publish(result)
    if job is None and os.environ.get("GITHUB_EVENT_NAME") == "pull_request":
        # No check run of ours follows, so the workflow's own carries them.
        for annotation in build_annotations(result.build):
            print(annotation_line(annotation), file=sys.stderr)
    if result.has_invalid_table:
        return 2
    if require_build and built_nothing(result):
        if result.build is None:
            show_progress("Nothing was built: a flag or `build.enabled` leaves the build out.")
        return 1
    verdict = judge(result, result.claimed)
    if verdict is Verdict.NO_TESTS:
        return int(backend in ("hip", "cuda") and not no_reference)
    return int(verdict not in (Verdict.PASSED, Verdict.UNAFFECTED, Verdict.BUILD_ONLY))


def _cancel(number: int, _frame: object) -> None:
    end_children()
    sys.exit(128 + number)  # as an exception, so that temporary files go


def show_progress(line: str) -> None:
    print(printable(line), file=sys.stderr)


def command_prefix(given: str | None = None) -> tuple[str, ...]:
    """It is the machine owner's to set, so no key of waveport.toml can change it."""
    try:
        return tuple(shlex.split(os.environ.get("WAVEPORT_PREFIX", "") if given is None else given))
    except ValueError as error:
        raise UsageError(f"the command prefix cannot be read: {error}") from None


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise UsageError(f"--set {text}: should be NAME=VALUE")
    return name, value


def _nearest_config(path: Path) -> tuple[Path, Config]:
    """Rule ids go unchecked: one that only a newer server knows must not stop the tests."""
    try:
        start = path.resolve(strict=True)
        for folder in (start, *start.parents):
            if (folder / CONFIG_FILE).is_file():
                return folder, parse_config((folder / CONFIG_FILE).read_bytes())
            if (folder / ".git").exists():
                break
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    return start if start.is_dir() else start.parent, Config()


def _write(path: Path | None, mode: str, content: str) -> None:
    if path is None:
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode, encoding="utf-8") as file:
            file.write(content)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
