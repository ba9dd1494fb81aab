"""Builds one source, with a precompiled header, unless the cache knows what would come of it."""

import re
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import psutil
from pydantic import TypeAdapter

from waveport.build import missing
from waveport.build.call import CompilerCall, CompilerOutput, TimeLimit, to_clang
from waveport.build.forwarding import write_stand_in
from waveport.build.invocation import Invocation
from waveport.build.precompiling import flags_that_matter
from waveport.build.toolchain import HipCompiler
from waveport.cache import BuildCache, digest, provide_folder
from waveport.lazy import lazy
from waveport.process import scrubbed_environment
from waveport.results import Missing
from waveport.vendors.headers import hip_counterpart
from waveport.vendors.rocm_packages import ROCM_LIBRARIES

_MOST_VERDICTS = 8_000  # files: each has a listing beside it
_DEVICE, _HOST = "--cuda-device-only", "--cuda-host-only"
# A syntax check misses PTX and the LDS limit.
_PRODUCES = {_DEVICE: ("--no-gpu-bundle-output", "-c"), _HOST: ("-fsyntax-only",)}
# What can come of a header being read earlier than the source reads it.
_MAY_BE_OF_PRECOMPILING = re.compile(r"ambiguous|redefinition|redeclar|conflict|differ|precompiled")
_FORMAT = 2  # of a stored verdict: raise it when the same output comes to be read otherwise
_STORED = TypeAdapter(CompilerOutput)


class Compiling:
    """Any thread may call it. `work` is its own, and `seconds` are for all calls together."""

    def __init__(self, compiler: HipCompiler, cache: Path, work: Path, seconds: int) -> None:
        self._compiler = compiler
        self._cache = cache
        self._work = Path(tempfile.mkdtemp(prefix="objects-", dir=work))
        self._limit = TimeLimit(seconds)
        self._locks: dict[object, threading.Lock] = {}
        self._precompiled: dict[object, Path | None] = {}

    def stop(self) -> None:
        self._limit.end = 0
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if any(str(self._work) in word for word in process.cmdline()):
                    process.kill()

    def best_of(self, attempts: Sequence[Invocation], *, host: bool) -> CompilerOutput:
        outcomes = []
        for invocation in attempts:
            outcome = self._past_unrenamed_includes(invocation, host=host)
            if not outcome.errors:
                return outcome
            outcomes.append(outcome)
        # A missing header hides all that comes after it, so that attempt says least.
        return min(outcomes, key=lambda o: (any(e.missing_header for e in o.errors), len(o.errors)))

    def _past_unrenamed_includes(self, invocation: Invocation, *, host: bool) -> CompilerOutput:
        """Such an include stops the compiler. With AMD's header in its place, the rest is seen."""
        outcome = self._both_passes(invocation, host=host)
        header = outcome.errors[-1].missing_header if outcome.errors else None  # it is fatal
        if header is None:
            return outcome
        if lacked := self._lacked(header, invocation):
            return replace(outcome, missing=lacked)
        folder = self._cache / f"stand-in-{digest(header)[:16]}"
        if ".." in header or not hip_counterpart(header) or str(folder) in invocation.flags:
            return outcome
        provide_folder(folder, lambda draft: write_stand_in(draft, header))
        flags = (*invocation.flags, "-idirafter", str(folder))
        rest = self._past_unrenamed_includes(replace(invocation, flags=flags), host=host)
        later = [] if rest.missing else [e for e in rest.errors if e not in outcome.errors]
        return replace(outcome, errors=[*outcome.errors, *later], hazards=rest.hazards)

    def _lacked(self, header: str, invocation: Invocation) -> Missing | None:
        return missing.absent_header(header, self._compiler, untranslated=not invocation.forwards)

    def _both_passes(self, invocation: Invocation, *, host: bool) -> CompilerOutput:
        of_host = None
        if host and self._lock(self._header_command(invocation, _DEVICE)).locked():
            of_host = self._pass(invocation, _HOST)  # rather than wait for another thread
        of_device = self._pass(invocation, _DEVICE)
        if not host or not of_device.clean:
            return of_device
        # Some errors show only where the host's half is compiled.
        of_host = of_host or self._pass(invocation, _HOST)
        hazards = list(dict.fromkeys([*of_device.hazards, *of_host.hazards]))
        return replace(of_device if of_host.clean else of_host, hazards=hazards)

    def _pass(self, invocation: Invocation, side: str) -> CompilerOutput:
        top = invocation.top
        command = self._command(invocation, top / invocation.path, invocation.flags, side)
        portable = [word.replace(str(top), "<top>") for word in (*command, str(invocation.folder))]
        # The headers' names too, as a new one may come before one that was read.
        recipe = _FORMAT, self._identity, portable, invocation.headers, invocation.forced
        cache = BuildCache(self._cache / "verdicts", _MOST_VERDICTS, top)
        with suppress(OSError, ValueError):
            if stored := cache.find(recipe):
                return _STORED.validate_json(stored.read_bytes())
        started = time.time()
        with self._scratch() as scratch:
            call = CompilerCall(invocation, scratch, self._limit)
            outcome = self._compile(call, command, side)
            # No file's content could tell when a header has come. One of NVIDIA's never does.
            absent = [error.missing_header for error in outcome.errors if error.missing_header]
            if not outcome.trouble and not any(self._lacked(name, invocation) for name in absent):
                read = call.files_read() or [invocation.path, *invocation.headers]
                with suppress(OSError):
                    (scratch / "verdict").write_bytes(_STORED.dump_json(outcome))
                    cache.keep(recipe, scratch / "verdict", read, started)
            return outcome

    def _compile(self, call: CompilerCall, command: list[str], side: str) -> CompilerOutput:
        invocation = call.invocation
        forced = ["-include", invocation.forced] if invocation.forced else []
        # Before the project's own, as nvcc's runtime header comes before them too.
        command = [command[0], "-ferror-limit=100", *forced, *command[1:]]
        if invocation.hipify and not self._is_complete(invocation):
            probe = call.run([*command, "-E", "-P"])  # far sooner than precompiling would say it
            if probe.errors and probe.errors[-1].missing_header:
                return probe
        command += _PRODUCES[side]
        if header := self._precompiled_header(invocation, side):
            outcome = call.run([*command, "-include-pch", str(header)])
            said = (error.message for error in outcome.errors)
            if not outcome.trouble and not any(map(_MAY_BE_OF_PRECOMPILING.search, said)):
                return outcome
        return call.run(command)

    def _command(
        self, invocation: Invocation, source: Path, flags: Iterable[str], side: str
    ) -> list[str]:
        command = self._compiler.hip_command(source, invocation.target.name)
        widths = self._compiler.wavefront_flags(invocation.target, host=side == _HOST)
        # With no id, both sides name a kernel alike.
        return [*command, "-fuse-cuid=none", side, *widths, *invocation.toolkit_folders, *flags]

    def _header_command(self, invocation: Invocation, side: str) -> tuple[str, ...]:
        names = dict.fromkeys(filter(None, (invocation.forced, invocation.precompiled)))
        flags = flags_that_matter(["-D__HIP_PLATFORM_AMD__", "-std=c++17", *invocation.flags])
        flags += (word for name in names for word in ("-include", name))
        command = self._command(invocation, self._empty_file, flags, side)
        return *command, "-fsyntax-only", "-fpch-instantiate-templates"

    def _precompiled_header(self, invocation: Invocation, side: str) -> Path | None:
        """With no header named, it still holds what clang includes in every HIP source."""
        if "-nogpuinc" in invocation.flags:
            return None
        command = self._header_command(invocation, side)
        with self._lock(command):
            if command not in self._precompiled:
                self._precompiled[command] = self._precompile(invocation, command)
            return self._precompiled[command]

    def _precompile(self, invocation: Invocation, command: tuple[str, ...]) -> Path | None:
        cache = BuildCache(self._cache / "precompiled")
        recipe, started = (self._identity, command), time.time()
        if stored := cache.find(recipe):
            return stored
        with self._scratch() as scratch:
            alone = replace(invocation, hipify=None, top=scratch, folder=scratch)
            call, header = CompilerCall(alone, scratch, self._limit), scratch / "header"
            emit = to_clang("-emit-pch", "-fno-pch-timestamp", "-o", str(header))
            if call.run([*command, *emit]).clean:
                return cache.keep(recipe, header, call.files_read(), started)
        return None

    def _is_complete(self, invocation: Invocation) -> bool:
        torch = invocation.hipify and invocation.hipify.torch
        has_python = not torch or (torch.python_headers / "Python.h").is_file()
        return has_python and all(map(self._compiler.has, ROCM_LIBRARIES))

    def _lock(self, recipe: object) -> threading.Lock:
        return self._locks.setdefault(recipe, threading.Lock())

    @lazy
    def _identity(self) -> object:
        """All that shapes a verdict, beyond the command and the files that are read."""
        compiler, environment = self._compiler, scrubbed_environment()
        paths = [environment.get(name) for name in ("CPATH", "CPLUS_INCLUDE_PATH")]
        return compiler.version, compiler.program.stat().st_mtime_ns, *paths

    @lazy
    def _empty_file(self) -> Path:
        """Clang wants the source of a precompiled header to stay."""
        return (
            provide_folder(self._cache / "empty", lambda at: (at / "empty.h").touch()) / "empty.h"
        )

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self._work) as scratch:
            yield Path(scratch)
