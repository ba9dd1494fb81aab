"""`waveport run`"""

import signal
import sys
from pathlib import Path
from typing import Literal

from rich.console import Console

from waveport.cli.usage import UsageError
from waveport.config import CONFIG_FILE, Config, ConfigError, parse_config
from waveport.git import GitError, Repository
from waveport.report.run import run_markdown
from waveport.report.run_terminal import print_run
from waveport.runner.result import Backend, RunResult
from waveport.runner.session import BackendChoice, run_project
from waveport.runner.verdict import Verdict, judge


def run(
    path: Path = Path(),
    /,
    *,
    backend: BackendChoice = "auto",
    base: str | None = None,
    format: Literal["text", "json"] = "text",
    output: Path | None = None,
    summary: Path | None = None,
    job: str | None = None,
    sha: str | None = None,
) -> int:
    """Run the tests and benchmarks that waveport.toml declares.

    Parameters
    ----------
    path
        Where to start. The nearest waveport.toml at or above it applies.
    backend
        `auto` is `hip` where there is an AMD GPU, else `emulator`. `hip` and `cuda` fail
        without their GPU, or if no test ran.
    base
        The git revision that the change starts from. Commands run whatever has changed.
    format
        What goes to standard output.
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
        _write(summary, "a", run_markdown(result, result.backend) + "\n")

    # Written first, so that even a killed run leaves a true result.
    _write(output, "w", without_entries("It was stopped before it finished.").to_json())
    # As an exception, the signal unwinds through the code that ends the command's processes.
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        root, config = _nearest_config(path)
        if base is not None:
            Repository(root).merge_base(base)
        result = run_project(
            root,
            config.command,
            config.check,
            backend=backend,
            job=job,
            sha=sha,
            on_start=lambda name: print(f"Running {name}", file=sys.stderr),
        )
    except (ConfigError, GitError, UsageError) as error:
        publish(without_entries(str(error)))
        raise
    finally:
        signal.signal(signal.SIGTERM, before)

    if format == "text":
        print_run(result, Console())
    publish(result)
    verdict = judge(result, result.backend)
    nothing_to_fail = verdict is Verdict.NO_TESTS and backend in ("auto", "emulator")
    return 0 if verdict is Verdict.PASSED or nothing_to_fail else 1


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
