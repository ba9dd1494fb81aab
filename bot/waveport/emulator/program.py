"""The steps of one build: preprocess, rewrite, compile, place the pauses, link."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Literal

from waveport.emulator import fallbacks, on_demand, passes, unmodelled
from waveport.emulator.assembly import called
from waveport.emulator.compiler import KERNEL_FLAGS, Compiler
from waveport.emulator.dialect import Dialect, Macros
from waveport.emulator.hooks import instrument
from waveport.emulator.outcome import BuildFailed, BuildStoppedError, Built, NotEmulated
from waveport.emulator.rewrite import rewrite
from waveport.emulator.text import REFUSAL_MARK, Text
from waveport.vendors.headers import is_vendor_header

_MISSING_HEADER = re.compile(r"fatal error: (.+): No such file or directory")
_UNDEFINED = re.compile(r"undefined reference to `(\w+)'")
_MOST_CUTS = 12
_EPILOGUE = Path(__file__).parent / "include/waveport/epilogue.h"

# A relocatable object's kernels may call device functions of another, as with nvcc's -rdc.
# "kernels" is a library of some that an object left out, as on_demand.py tells.
Kind = Literal["program", "object", "relocatable", "kernels"]


@dataclass(frozen=True)
class BuildEnvironment:
    compiler: Compiler
    flags: Sequence[str]
    runtime: Path
    scratch: Path
    code_flags: Sequence[str] = ()  # what `flags` add to KERNEL_FLAGS that bears on the code


def make_program(
    environment: BuildEnvironment,
    source: Path,
    output: Path,
    *,
    includes: Sequence[Path] = (),
    guessed: Sequence[Path] = (),
    defines: Macros = MappingProxyType({}),
    forced_includes: Sequence[str] = (),
    dialects: Sequence[Dialect],
    kind: Kind = "program",
    unit: str = "",
    kernels: Mapping[str, str] = MappingProxyType({}),
) -> Built:
    """Raises `BuildStoppedError`.

    An object with a `unit` may leave out its kernels. `kernels` are symbols with their signatures.
    """
    # With -D, a macro named T or N would reach into the prelude.
    defined = environment.scratch / "defines.h"
    defined.write_text(directives(defines) + "#include <assert.h>\n", encoding="utf-8")
    options = [f"-I{folder.absolute()}" for folder in includes]
    options += [f"-idirafter{folder.absolute()}" for folder in guessed]
    options += [f"-include{each}" for each in (defined, *forced_includes, source.absolute())]
    job = _Job(environment, options, guessed, kind, unit, kernels)
    preferred, *others = dialects
    job.make(preferred, output)
    for dialect in others:
        if not job.is_final and REFUSAL_MARK.encode() in output.read_bytes():
            _replace_if_whole(job, dialect, output)
    return Built(output, tuple(job.files))


def directives(macros: Macros) -> str:
    return "".join(
        f"#undef {name}\n" + ("" if value is None else f"#define {name} {value}\n")
        for name, value in macros.items()
    )


def _replace_if_whole(job: "_Job", dialect: Dialect, output: Path) -> None:
    """Code for an older GPU, or for AMD's, often does in C++ what the newest does in PTX."""
    if not job.mentions(dialect.fallback_pass or dialect.device_pass):
        return
    candidate = job.environment.scratch / "candidate"
    try:
        job.make(dialect, candidate)
    except BuildStoppedError:
        return
    if REFUSAL_MARK.encode() not in (program := candidate.read_bytes()):
        output.write_bytes(program)


class _Job:
    def __init__(
        self,
        environment: BuildEnvironment,
        options: Sequence[str],
        guessed: Sequence[Path],
        kind: Kind,
        unit: str,
        kernels: Mapping[str, str],
    ) -> None:
        self.kind, self.unit, self.kernels = kind, unit, kernels
        self.code_flags = environment.code_flags
        self.guessed = guessed
        self.environment = environment
        self.options = options
        self.files: dict[Path, None] = {}
        self.absent_headers: list[str] = []
        self.preferred: Text | None = None
        self.is_final = False  # no other dialect would change what was made
        self.assembled: dict[str, str] = {}

    def make(self, dialect: Dialect, output: Path) -> None:
        device = self._preprocess({**dialect.both_passes, **dialect.device_pass})
        two_passes = self.mentions(dialect.device_pass)
        host = self._preprocess(dialect.both_passes) if two_passes else device
        if dialect.fallback_pass:
            fallback_pass = self._preprocess(dialect.fallback_pass)
            device, host = (fallbacks.borrow(each, fallback_pass) for each in (device, host))
        elif self.preferred:
            device = fallbacks.refuse_stubs(device, self.preferred)
        else:
            self.preferred = device
        lockstep = "__waveport_shared" in device.content and self._holds(dialect.lockstep)
        if self.kind == "kernels":
            self._link_kernels(device, lockstep, output)
            return
        if self._leaves_out_kernels(device):
            self.code_flags = (*self.code_flags, *on_demand.WITHOUT_HOOKS)
            launchers = self._compile(on_demand.without_kernels(host))
            self._assemble(on_demand.with_slots(launchers, self.unit), output)
            self.is_final = True
            return
        assembly = instrument(self._compile(device), device, lockstep=lockstep)
        if two_passes and host.content != device.content:
            assembly = passes.join(instrument(self._compile(host), host, lockstep=False), assembly)
        elif self.kind == "relocatable":
            assembly = passes.join(assembly, assembly)
        if self.kind == "program":
            self._link(assembly, output)
        else:
            self._assemble(assembly, output)

    def _leaves_out_kernels(self, device: Text) -> bool:
        is_allowed = self.kind == "object" and self.unit and device is self.preferred
        return bool(is_allowed and on_demand.is_worth_it(device)) and not self._holds(
            on_demand.DEVICE_VARIABLE
        )

    def _link_kernels(self, device: Text, lockstep: bool, output: Path) -> None:
        """Where a kernel cannot be named in C++, as one of a lambda, the whole pass is compiled."""
        try:
            few = on_demand.with_only(device, list(self.kernels.values()))
            compiled = self._compile(few)
        except BuildStoppedError as stopped:
            if f"{_EPILOGUE.name}:" not in getattr(stopped.outcome, "output", ""):
                raise
            compiled = ""
        wanted: Iterable[str] = self.kernels
        if f"\n{next(iter(wanted))}:" not in compiled:
            few, compiled = device, self._compile(device)
            wanted = passes.kernels_in(compiled)
        assembly = passes.without_constructors(instrument(compiled, few, lockstep=lockstep))
        assembly, exports = on_demand.with_exports(assembly, wanted)
        source, script = (self.environment.scratch / name for name in ("kernels.s", "exports"))
        source.write_text(passes.call_own_copies(assembly), encoding="latin-1")
        script.write_text(f"{{ global: {'; '.join([*exports, 'waveport_none'])}; local: *; }};")
        flags = ("-shared", "-Wl,--gc-sections", f"-Wl,--version-script={script}")
        if (run := self.environment.compiler.attempt(*flags, source, "-o", output)).returncode:
            raise self._failure(run.output)

    def mentions(self, macros: Macros) -> bool:
        return bool(macros) and self._holds(re.compile("|".join(macros).encode()))

    def _holds(self, pattern: re.Pattern[bytes] | None) -> bool:
        sources = (path.read_bytes() for path in self.files if path.is_file())
        return pattern is not None and any(map(pattern.search, sources))

    def _preprocess(self, macros: Macros) -> Text:
        """A vendor's header that is not here is taken as empty, or nearly so."""
        stand_ins, result = (
            self.environment.scratch / "absent",
            self.environment.scratch / "source.ii",
        )
        stand_ins.mkdir(exist_ok=True)
        chosen = self.environment.scratch / "dialect.h"
        chosen.write_text(directives(macros), encoding="ascii")
        flags = [
            *self.environment.flags,
            f"-include{chosen}",
            *self.options,
            f"-idirafter{stand_ins}",
        ]
        while (
            run := self.environment.compiler.attempt(*flags, "-E", "-xc++", _EPILOGUE, "-o", result)
        ).returncode:
            missing = _MISSING_HEADER.search(run.output)
            name = missing[1] if missing else ""
            if not is_vendor_header(name) or ".." in name or name in self.absent_headers:
                raise self._failure(run.output)
            self.absent_headers.append(name)
            (stand_ins / name).parent.mkdir(parents=True, exist_ok=True)
            (stand_ins / name).write_text(unmodelled.in_place_of(name), encoding="ascii")
        text = Text.read(result).with_own(self.guessed)
        own = (self.environment.runtime.parent, self.environment.scratch)
        self.files |= {path: None for path in text.files if not any(map(path.is_relative_to, own))}
        return text

    def _compile(self, preprocessed: Text) -> str:
        if preprocessed.content not in self.assembled:
            self.assembled[preprocessed.content] = self._compile_anew(rewrite(preprocessed))
        return self.assembled[preprocessed.content]

    def _compile_anew(self, text: Text) -> str:
        source, result = self.environment.scratch / "plain.ii", self.environment.scratch / "plain.s"

        def errors_in(text: Text) -> str:
            text.write(source)
            flags = (*KERNEL_FLAGS, *self.code_flags)
            run = self.environment.compiler.attempt(*flags, "-S", source, "-o", result)
            return (run.output or "g++ failed") if run.returncode else ""

        # Errors are found in the text by their own lines, so it goes without its markers.
        first_errors = "" if self.absent_headers else errors_in(text)
        if first_errors and not unmodelled.lacking_name(first_errors):
            raise BuildStoppedError(BuildFailed(first_errors))
        if first_errors or self.absent_headers:
            cutter = unmodelled.Cutter(str(source), self.absent_headers)
            for _ in range(_MOST_CUTS):
                if not (errors := errors_in(text.without_markers())):
                    break
                text = cutter.without_failures(text, errors)
            else:
                raise BuildStoppedError(NotEmulated(cutter.first_cause))
        return result.read_text(encoding="latin-1")

    def _assemble(self, assembly: str, output: Path) -> None:
        if self.kind == "relocatable":
            assembly = passes.call_device_code_elsewhere(assembly)
        source = self.environment.scratch / "object.s"
        source.write_text(passes.call_own_copies(assembly), encoding="latin-1")
        if (run := self.environment.compiler.attempt("-c", source, "-o", output)).returncode:
            raise self._failure(run.output)

    def _link(self, assembly: str, output: Path) -> None:
        source = self.environment.scratch / "program.s"
        source.write_text(assembly, encoding="latin-1")
        flags = ["-pthread", "-Wl,--gc-sections,--no-demangle", "-o", str(output)]
        run = self.environment.compiler.attempt(source, self.environment.runtime, *flags)
        absent = set(_UNDEFINED.findall(run.output))
        if absent and absent <= called(assembly):
            # Another file of the project defines them, and error handlers are seldom reached.
            stubs = self.environment.scratch / "stubs.cpp"
            bodies = "".join(f'void {name}() {{ waveport_absent("{name}"); }}' for name in absent)
            stubs.write_text(f'extern "C" {{ void waveport_absent(const char*); {bodies} }}')
            run = self.environment.compiler.attempt(
                "-w", source, stubs, self.environment.runtime, *flags
            )
        if run.returncode:
            names = dict.fromkeys(_UNDEFINED.findall(run.output))
            errors = "\n".join(f"error: {name} is declared but never defined" for name in names)
            raise self._failure(errors or run.output)

    def _failure(self, errors: str) -> BuildStoppedError:
        if self.absent_headers and not _MISSING_HEADER.search(errors):
            return BuildStoppedError(NotEmulated(unmodelled.describe_absent(self.absent_headers)))
        return BuildStoppedError(BuildFailed(errors))
