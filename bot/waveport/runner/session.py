"""One run: choose the back end, build the change, then go through the declared entries in order."""

import resource
import shlex
import tempfile
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Literal

from waveport.checks.options import OptionError, Options
from waveport.checks.sources import Sources
from waveport.checks.speed.lock import LockError, gpu_lock
from waveport.checks.table import Check
from waveport.config import Config
from waveport.results import Backend, Build, Device, Entry, Inferred, RunResult, Status
from waveport.runner.baseline import Baseline
from waveport.runner.command import run_command
from waveport.runner.command_speed import against_base
from waveport.runner.context import Context
from waveport.runner.declared import Command, Declared, Invalid, declare
from waveport.runner.device import NoDeviceError, find_amd_device, find_nvidia_device
from waveport.runner.selection import select
from waveport.trees.git import GitError

BackendChoice = Literal["auto", "hip", "cuda", "emulator"]


def run_project(
    root: Path,
    config: Config,
    *,
    backend: BackendChoice = "auto",
    options: Options | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> RunResult:
    """Runs in `root`, the folder of waveport.toml.

    A wrong flag or base, or tables of which none is valid, raise `OptionError`, `GitError` or
    `ConfigError` before anything runs.
    """
    options = options or Options()
    # After a GPU fault, ROCm writes all of the GPU's memory to gpucore.PID unless this is 0.
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    selected = select(declare(config.command, config.check), options)
    for entry in selected:
        if isinstance(entry, Invalid):
            progress(entry.fault)  # now, as the rest may take long
    with tempfile.TemporaryDirectory(prefix="waveport-", ignore_cleanup_errors=True) as folder:
        work = Path(folder)
        baseline = None if options.base is None else Baseline.of(root, options.base, work)
        context = Context(root, work, config, options, baseline, *_choose(backend, options))
        build = _build(context, selected, progress)  # first, as commands may change the tree
        inferred, left_out = _infer(context, selected, progress)
        error, entries = context.no_device, []
        if not error and not selected and baseline and baseline.entries:
            error = "The change removes every command and check, so no test ran."
        waiting = partial(progress, "Waiting for another run to release the GPU")
        try:
            with gpu_lock(waiting) if context.device else nullcontext():
                entries = [_run(entry, context, progress) for entry in selected]
        except LockError as refusal:
            error = str(refusal)
    return RunResult(
        backend=context.backend,
        device=context.device,
        simulated=context.architecture if options.simulated else None,
        error=error,
        base=baseline.sha if baseline else None,
        prefix=shlex.join(options.prefix) or None,
        reproduce=_command_line(context),
        checks=tuple(entries),
        inferred=inferred,
        inferred_left_out=left_out,
        build=build,
    )


def _build(
    context: Context, entries: Sequence[Declared], progress: Callable[[str], None]
) -> Build | None:
    options = context.options
    narrowed = options.names or options.case or options.timing or options.overrides
    if narrowed or options.tune or not options.reference or not options.build:
        return None
    from waveport.runner.build_step import build_change

    checks = [entry for entry in entries if isinstance(entry, Check)]
    return build_change(context, checks, progress)


def _infer(
    context: Context, entries: Sequence[Declared], progress: Callable[[str], None]
) -> tuple[tuple[Inferred, ...], int]:
    if not context.options.infer:
        return (), 0
    from waveport.runner.infer_step import infer_kernels

    return infer_kernels(context, [each for each in entries if isinstance(each, Check)], progress)


def _run(entry: Declared, context: Context, progress: Callable[[str], None]) -> Entry:
    options, baseline = context.options, context.baseline
    if isinstance(entry, Invalid):
        return Entry(
            name=entry.name, kind=entry.kind, status=Status.ERROR, reason=entry.fault, invalid=True
        )
    if isinstance(entry, Check):
        asked_for = options.everything or options.names or options.overrides or options.tune
        sources = Sources(entry, context.checkout)
        if baseline and not asked_for and not baseline.affects(sources, context.config):
            reason = "The change does not affect it."
            return Entry(
                name=entry.name, kind="check", status=Status.SKIPPED, reason=reason, unaffected=True
            )
        from waveport.runner.check_step import run_check

        progress(f"Running {entry.name}")
        return run_check(entry, context)

    def not_run(status: Status, reason: str) -> Entry:
        return Entry(name=entry.name, status=status, reason=reason)

    if context.no_device:
        return not_run(Status.ERROR, "It was not run, as there is no GPU.")
    if entry.emulate and context.backend == "emulator":
        from waveport.runner.emulated_command import run_emulated

        progress(f"Running {entry.name}")
        return run_emulated(entry, context, progress)
    if entry.needs_gpu and context.backend == "emulator":
        return not_run(Status.SKIPPED, "It needs a GPU.")
    if entry.benchmark_json and not entry.junit and not options.bench:
        return not_run(Status.SKIPPED, "It is a benchmark, and none was asked for.")
    progress(f"Running {entry.name}")
    return _run_command(entry, context)


def _run_command(command: Command, context: Context) -> Entry:
    backend, prefix, baseline = context.backend, context.options.prefix, context.baseline
    head = partial(run_command, command, context.root, backend, prefix)
    first = head()
    if context.device is None:
        return first.model_copy(update={"seconds": None, "benchmarks": ()})
    if not context.options.bench or first.status is not Status.PASSED:
        return first.model_copy(update={"benchmarks": (), "benchmarks_left_out": 0})
    if baseline is None or not first.benchmarks:
        return first
    theirs = baseline.entries.get(command.name)
    theirs = theirs if isinstance(theirs, Command) else command
    try:
        base = partial(run_command, theirs, baseline.checkout, backend, prefix)
    except GitError as error:
        return first.model_copy(update={"warnings": (f"The base cannot be read: {error}.",)})
    return against_base(command, first, head, base)


def _choose(choice: BackendChoice, options: Options) -> tuple[Backend, Device | None, str | None]:
    """The back end, its device, and why it cannot run."""
    backend: Backend = "cuda" if choice == "cuda" else "hip"
    if options.simulated:
        if not options.prefix or choice == "emulator":
            raise OptionError("--simulated needs a simulator in --prefix, and a GPU back end")
        return backend, None, None
    if choice == "emulator":
        return "emulator", None, None
    try:
        return backend, find_nvidia_device() if backend == "cuda" else find_amd_device(), None
    except NoDeviceError as error:
        return ("emulator", None, None) if choice == "auto" else (backend, None, str(error))


def _command_line(context: Context) -> str:
    options, root = context.options, context.root.resolve()
    place = root.relative_to(Path.cwd()) if root.is_relative_to(Path.cwd()) else root
    words = ["waveport", "run", *[str(place)] * (place != Path()), "--backend", context.backend]
    valued = [
        ("--base", context.baseline and context.baseline.sha),
        *(("--check", name) for name in options.names),
        ("--case", options.case),
        ("--timing", options.timing),
        *(("--set", f"{name}={value}") for name, value in options.overrides.items()),
        ("--budget", options.tune and f"{options.budget:g}"),
        ("--prefix", shlex.join(options.prefix)),
    ]
    switches = {
        "--all": options.everything,
        "--infer": options.infer,
        "--no-build": not options.build,
        "--no-bench": not options.bench,
        "--no-reference": not options.reference,
        "--tune": options.tune,
        "--simulated": options.simulated,
    }
    words += [word for flag, value in valued if value for word in (flag, str(value))]
    return shlex.join([*words, *(flag for flag, given in switches.items() if given)])
