"""Calls g++, within one time limit for a whole build."""

import os
import shutil
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from waveport.emulator.outcome import BuildFailed, BuildStoppedError, NotEmulated
from waveport.process import Finished, run_limited, scrubbed_environment

# Unoptimised code with frame pointers keeps the source's order, which the scheduler reads from
# return addresses. The sanitizer flags only mark loops, accesses and shifts for assembly.py.
KERNEL_FLAGS = (
    "-std=gnu++17",
    "-Ulinux",
    "-Uunix",
    "-O0",
    "-w",
    "-Wno-narrowing",
    "-fno-omit-frame-pointer",
    "-fsigned-char",
    "-fwrapv",
    "-fno-threadsafe-statics",
    "-ffunction-sections",
    "-fdata-sections",
    "-fsanitize-coverage=trace-pc",
    "-fsanitize=thread,shift-exponent",
    "-g1",
    "-gdwarf-4",
    "-fno-working-directory",
    "-U__SANITIZE_THREAD__",
    "--param=tsan-distinguish-volatile=1",
    "--param=tsan-instrument-func-entry-exit=0",
    "-ftrack-macro-expansion=0",
    "-fdiagnostics-column-unit=byte",
)
_TOOLKIT_HEADERS = ("cuda_runtime.h", "cublas_v2.h", "hip/hip_runtime.h")
_KEPT_ERROR_BYTES = 2**26  # the first error is the cause, and templates bury it


def find_gxx() -> str | None:
    return shutil.which("g++")


def with_toolkits_last(environment: Mapping[str, str]) -> dict[str, str]:
    """CPATH comes before the emulator's headers, and clusters put a vendor's toolkit in it."""
    folders = environment.get("CPATH", "").split(os.pathsep)
    toolkits = [
        folder
        for folder in filter(None, folders)
        if any(os.access(Path(folder, name), os.R_OK) for name in _TOOLKIT_HEADERS)
    ]
    changed = dict(environment)
    if toolkits:
        changed["CPATH"] = os.pathsep.join(each for each in folders if each not in toolkits)
        for name in ("C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"):
            changed[name] = os.pathsep.join(filter(None, [environment.get(name), *toolkits]))
    return changed


@dataclass(frozen=True)
class Compiler:
    program: str
    deadline: float  # by time.monotonic

    def attempt(self, *arguments: str | Path) -> Finished:
        finished = run_limited(
            [self.program, *map(str, arguments)],
            timeout=self.deadline - time.monotonic(),
            environment={**with_toolkits_last(scrubbed_environment()), "LC_ALL": "C"},
            kept_bytes=_KEPT_ERROR_BYTES,
        )
        if finished.timed_out:
            raise BuildStoppedError(BuildFailed("g++ did not finish within the time limit"))
        return finished

    def build_own(self, *arguments: str | Path) -> None:
        """For the emulator's own code, where a failure is never the user's fault."""
        finished = self.attempt(*arguments)
        if finished.returncode:
            raise BuildStoppedError(unfit_compiler(finished.output))


def unfit_compiler(output: str) -> NotEmulated:
    lines = output.strip().splitlines() or ["no output"]
    first = next((line for line in lines if "error" in line), lines[0])
    return NotEmulated(f"the emulator needs GNU g++ 12 or later, and this one failed: {first}")
