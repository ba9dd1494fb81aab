"""One call of the compiler, within limits, and what came of it."""

import json
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from waveport.build.diagnostics import Diagnostic, parse_diagnostics
from waveport.build.invocation import Invocation
from waveport.build.warnings import WARNING_FLAGS, Hazard, hazard_in
from waveport.codeobject.containers import Embedded, code_objects
from waveport.codeobject.model import Resources
from waveport.codeobject.span import BinaryError
from waveport.depfile import prerequisites
from waveport.process import run_limited, scrubbed_environment
from waveport.results import Missing

MEMORY_BYTES = 16 * 2**30

_OUTPUT_BYTES = 32 * 2**20
_DIAGNOSTICS = (
    "-fcaret-diagnostics-max-lines=1",  # with no excerpt, clang gives no fix either
    *("-fno-color-diagnostics", "-fno-crash-diagnostics"),
    *("-fmacro-backtrace-limit=0", "-fmessage-length=0"),
    *("-fdiagnostics-print-source-range-info", "-fdiagnostics-parseable-fixits"),
    *("-Wno-error", "-Wno-unused", "-Wno-deprecated", "-Wno-pass-failed", *WARNING_FLAGS),
)


@dataclass(frozen=True)
class CompilerOutput:
    errors: Sequence[Diagnostic] = ()
    hazards: Sequence[Hazard] = ()
    kernels: dict[str, Resources] = field(default_factory=dict)
    trouble: str | None = None  # why the compiler gave no answer
    missing: Missing | None = None  # what this machine lacks, where a header was not found

    @property
    def clean(self) -> bool:
        return not self.errors and not self.trouble


class TimeLimit:
    """For all calls together."""

    def __init__(self, seconds: int) -> None:
        self.end = time.monotonic() + seconds
        self.reached = f"The build step reached its limit of {seconds:,} s (build.timeout)."


class CompilerCall:
    """The project's files stay as they are: clang is shown their translations in their place."""

    def __init__(self, invocation: Invocation, scratch: Path, limit: TimeLimit) -> None:
        self.invocation = invocation
        self._scratch = scratch
        self._limit = limit
        self._seen: set[str] = set()
        self._translations: dict[str, Path] = {}
        self._lines: dict[str, list[str]] = {}
        self._translate((invocation.path, *invocation.headers))

    def run(self, command: Sequence[str]) -> CompilerOutput:
        while True:
            outcome = self._run(command)
            # An include through a macro leads to a file that the include graph does not know.
            places = (place.path for error in outcome.errors for place in error.trail)
            if not outcome.errors or not self._translate([*places, *self.files_read()]):
                return outcome

    def files_read(self) -> list[str]:
        """Relative to the project's top where they lie below it."""
        invocation = self.invocation
        try:
            rule = (self._scratch / "read").read_text(errors="surrogateescape")
        except OSError:
            return []
        inside = f"{invocation.top}/"
        # Not resolved, so that a link which comes to point elsewhere counts as a change.
        paths = (str(invocation.folder / name) for name in prerequisites(rule))
        return [p.removeprefix(inside) for p in paths if not p.startswith(str(self._scratch))]

    def _translate(self, paths: Iterable[str]) -> bool:
        """Whether any of them is new, and changes."""
        hipify, top, before = self.invocation.hipify, self.invocation.top, len(self._translations)
        for path in paths:
            if hipify and path not in self._seen and not path.startswith("/"):
                self._seen.add(path)
                with suppress(OSError):
                    content = (top / path).read_bytes()
                    is_torchs = (top / path).is_relative_to(hipify.torch.root)
                    if not is_torchs and (text := hipify.translate(path, content)) != content:
                        self._translations[path] = self._scratch / f"{len(self._translations)}"
                        self._translations[path].write_bytes(text)
        return len(self._translations) > before

    def _overlay(self) -> list[str]:
        if not self._translations:
            return []
        roots = [
            {
                "type": "file",
                "name": str(self.invocation.top / path),
                "external-contents": str(file),
            }
            for path, file in self._translations.items()
        ]
        overlay = {"version": 0, "use-external-names": False, "roots": roots}
        text = json.dumps(overlay, ensure_ascii=False)
        (self._scratch / "overlay").write_text(text, "utf-8", "surrogateescape")
        return ["-ivfsoverlay", str(self._scratch / "overlay")]

    def _run(self, command: Sequence[str]) -> CompilerOutput:
        if (left := self._limit.end - time.monotonic()) <= 0:
            return CompilerOutput(trouble=self._limit.reached)
        top, folder, output = self.invocation.top, self.invocation.folder, self._scratch / "output"
        # The driver's own -MD passes over the device's half.
        listing = ("-dependency-file", str(self._scratch / "read"), "-MT", "x", "-sys-header-deps")
        try:
            finished = run_limited(
                [*command, *self._overlay(), *_DIAGNOSTICS, *to_clang(*listing), "-o", str(output)],
                timeout=left,
                memory=MEMORY_BYTES,
                environment=scrubbed_environment() | {"TMPDIR": str(self._scratch)},
                folder=folder,
                kept_bytes=_OUTPUT_BYTES,
            )
        except (OSError, ValueError) as error:
            return CompilerOutput(trouble=f"The compiler cannot start: {error}.")
        if finished.timed_out:
            return CompilerOutput(trouble=self._limit.reached)
        if finished.out_of_memory:
            return CompilerOutput(trouble=f"The compiler needed over {MEMORY_BYTES // 2**30} GiB.")
        said = parse_diagnostics(finished.output, top, folder)
        if finished.returncode:
            errors = [self._without_stale_fix(each) for each in said if each.is_error]
            return _failure(errors, finished.returncode, self._hazards(said))
        try:
            kernels = _kernels(output) if "-c" in command else {}
        except BinaryError as error:
            return CompilerOutput(trouble=f"The compiler's output cannot be read: {error}.")
        return CompilerOutput(hazards=self._hazards(said), kernels=kernels)

    def _hazards(self, said: Iterable[Diagnostic]) -> list[Hazard]:
        """One for each place, however many instances a template has."""
        warnings = {(d.option, *d.excerpts[:2], *d.trail[:2]): d for d in said if not d.is_error}
        found = (hazard_in(d, self.invocation.target, self._lines_of) for d in warnings.values())
        return list(dict.fromkeys(filter(None, found)))

    def _without_stale_fix(self, error: Diagnostic) -> Diagnostic:
        """The columns of a line that was translated are not those of the user's file."""
        for at, _ in error.fix_its:
            lines = slice(at.line - 1, at.end_line)
            if self._lines_of(at.path)[lines] != _read_lines(self.invocation.top / at.path)[lines]:
                error.fix_its = []
        return error

    def _lines_of(self, path: str) -> list[str]:
        if path not in self._lines:
            file = self._translations.get(path) or self.invocation.top / path
            self._lines[path] = _read_lines(file)
        return self._lines[path]


def to_clang(*words: str) -> list[str]:
    """Past the driver."""
    return [each for word in words for each in ("-Xclang", word)]


def _read_lines(file: Path) -> list[str]:
    try:
        return [line.decode("latin-1") for line in file.read_bytes().splitlines()]
    except OSError:
        return []


def _failure(errors: list[Diagnostic], status: int, hazards: list[Hazard]) -> CompilerOutput:
    if of_the_code := [e for e in errors if e.trail or e.from_back_end or e.missing_header]:
        return CompilerOutput(of_the_code, hazards)
    said = errors[0].message if errors else f"it ended with status {status}"
    if said.startswith("undefined"):
        return CompilerOutput(trouble=f"It compiles, but cannot be linked alone: {said}.")
    return CompilerOutput(trouble=f"The compiler stopped before it judged the code: {said}.")


def _kernels(output: Path) -> dict[str, Resources]:
    objects = [found.object for found in code_objects(output) if isinstance(found, Embedded)]
    return {kernel.name: kernel.resources for each in objects for kernel in each.kernels}
