"""Runs one program of the code under test, so that it cannot outlast or flood the run."""

import os
import re
import selectors
import signal
import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

KEPT_OUTPUT_BYTES = 256 * 1024
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_POLL_SECONDS = 0.05
_DRAIN_SECONDS = 0.5
_WEIGH_SECONDS = 0.1
_SHARE_FOR_WEIGHING = 0.01  # of a core: finding the children reads every process of the machine

# What builds and GPU programs need. An allow-list, because a secret can have any name.
_KEPT_NAMES = frozenset(
    """
    CC CI CMAKE_PREFIX_PATH CONDA_PREFIX CPATH CPLUS_INCLUDE_PATH CUDACXX CXX GPU_ARCHS
    GPU_DEVICE_ORDINAL GPU_TARGETS HIPCXX HOME LANG LD_LIBRARY_PATH LIBRARY_PATH LOGNAME MAX_JOBS
    PATH PKG_CONFIG_PATH PYENV_VERSION PYTHONPATH PYTORCH_ROCM_ARCH SHELL TMPDIR TZ USER VIRTUAL_ENV
    """.split()  # noqa: SIM905
)
_KEPT_PREFIXES = ("CUDA_", "HIP_", "HSA_", "LC_", "NCCL_", "OMP_", "RCCL_", "ROCM_", "ROCR_")
_SECRET_WORDS = ("CREDENTIAL", "KEY", "PASSWORD", "SECRET", "TOKEN")


@dataclass(frozen=True)
class Finished:
    returncode: int  # negative: killed by that signal
    timed_out: bool
    seconds: float
    output: str  # its end
    out_of_memory: bool = False

    @property
    def plain_output(self) -> str:
        return _COLOUR.sub("", self.output)


def scrubbed_environment(also: Iterable[str] = ()) -> dict[str, str]:
    kept = _KEPT_NAMES.union(also)
    return {
        name: value
        for name, value in os.environ.items()
        if name in kept
        or (name.startswith(_KEPT_PREFIXES) and not any(word in name for word in _SECRET_WORDS))
    }


def run_limited(
    arguments: Sequence[str],
    *,
    timeout: float,
    environment: Mapping[str, str],
    folder: Path | None = None,
    memory: int | None = None,
    kept_bytes: int = KEPT_OUTPUT_BYTES,
) -> Finished:
    """Raises `OSError` if the program cannot start. Its whole process group ends with it.

    `memory` bounds the resident bytes of it and its children. A limit on address space would not
    do: GPU runtimes reserve far more than they use.
    """
    started = time.monotonic()
    next_weighing = started + _WEIGH_SECONDS
    out_of_memory = False
    tail = bytearray()
    with subprocess.Popen(
        arguments,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        assert process.stdout
        pipe = process.stdout.fileno()
        try:
            # The end of output says nothing: a background child can hold the pipe open, and the
            # program can close it and carry on.
            open_pipe = True
            while process.poll() is None and (left := started + timeout - time.monotonic()) > 0:
                if open_pipe:
                    open_pipe = _read_some(pipe, tail, min(left, _POLL_SECONDS), kept_bytes)
                else:
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(min(left, _POLL_SECONDS))
                if memory is not None and time.monotonic() > next_weighing:
                    before = time.thread_time()
                    if out_of_memory := _resident_bytes(process.pid) > memory:
                        break
                    pause = (time.thread_time() - before) / _SHARE_FOR_WEIGHING
                    next_weighing = time.monotonic() + max(_WEIGH_SECONDS, pause)
            timed_out = process.returncode is None and not out_of_memory
            seconds = time.monotonic() - started
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        give_up = time.monotonic() + _DRAIN_SECONDS
        while _read_some(pipe, tail, _POLL_SECONDS, kept_bytes) and time.monotonic() < give_up:
            pass
    output = tail.decode(errors="replace")
    return Finished(process.returncode, timed_out, seconds, output, out_of_memory)


def end_children() -> None:
    """For a signal's handler: it also reaches one that is just starting, or in another thread."""
    for child in psutil.Process().children():
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)


def _resident_bytes(pid: int) -> int:
    total = 0
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        for member in (parent, *parent.children(recursive=True)):
            with suppress(psutil.Error):
                total += member.memory_info().rss
    return total


def _read_some(pipe: int, tail: bytearray, wait: float, kept_bytes: int) -> bool:
    """False once the pipe has closed."""
    with selectors.PollSelector() as selector:
        selector.register(pipe, selectors.EVENT_READ)
        if not selector.select(wait):
            return True
    chunk = os.read(pipe, KEPT_OUTPUT_BYTES)
    tail += chunk
    del tail[:-kept_bytes]
    return bool(chunk)
