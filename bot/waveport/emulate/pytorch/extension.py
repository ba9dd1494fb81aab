"""Builds one extension, for the Python that asks for it."""

import fcntl
import json
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from waveport.cache import digest
from waveport.depfile import prerequisites
from waveport.emulate.pytorch.support import AS_WHEN_PRECOMPILED, HOST_FLAGS, STANDARD, Support
from waveport.emulate.settings import Settings
from waveport.emulate.stand_ins import compiling
from waveport.emulate.stand_ins.command_line import CommandLine, read_command_line
from waveport.emulate.stand_ins.compiling import CompileError, NotEmulatedError, run_tool
from waveport.emulate.stand_ins.kernels import Unit, offer
from waveport.emulator.program import directives

_PARTS_OF_TORCH = {
    "WAVEPORT_TORCH_PYTHON": re.compile(rb"PYBIND11|\bpy(?:bind11)?::|\bPy[A-Z_]\w+|HANDLE_TH_"),
    "WAVEPORT_TORCH_AUTOGRAD": re.compile(
        rb"autograd|Grad(?:Guard|Mode)|parallel_for|num_threads\("
    ),
    "WAVEPORT_ALL_OF_TORCH": re.compile(
        rb"torch::(?:nn|optim|data|jit|fft|special|serialize|nested|sparse|python)\b"
    ),
}
_USES_TENSORS = re.compile(
    r"torch/(?!headeronly|csrc/stable|csrc/inductor)|ATen/(?!cuda/(?:Atomic|Exceptions)|Accumulate)"
)
_UNDEFINED = re.compile(r"^ +U (_Z\w+)$", re.MULTILINE)
_OF_TORCH_ON_A_GPU = re.compile(r"_ZNK?(?:2at|3c10)(?:4cuda|\d+CUDA)")
_SUPPLIED_LIBRARY = re.compile(r"-l(?:c10|torch|caffe2|cu|nv|hip|roc|amdhip)\w*")


def serve(settings: Settings, text: str) -> Path:
    """`text` is the JSON of `waveport_emulate.run.build`. Returns the library."""
    request = json.loads(text)
    # The script that asks has taken its own branch for AMD, so nothing needs guessing.
    for name in settings.guessed_macros:
        del settings.macros[name], settings.host_macros[name]
    support = Support(settings, Path(request["torch"]["root"]), Path(request["torch"]["python"]))
    if not (wanted := request.get("extension")):
        return support.device()
    os.chdir(wanted["folder"])
    return _Extension(support, **wanted).build()


@dataclass(frozen=True)
class _Extension:
    support: Support
    name: str
    folder: str
    sources: list[str]
    host_flags: list[str]
    device_flags: list[str]
    link_flags: list[str]
    output: str
    module: str = ""

    def build(self) -> Path:
        sources = [Path(each).absolute() for each in dict.fromkeys(self.sources)]
        sources = [each for each in sources if each.suffix not in (".h", ".hpp", ".cuh")]
        jobs = int(os.environ.get("MAX_JOBS") or (os.cpu_count() or 2) // 2 or 1)
        with (
            tempfile.TemporaryDirectory(prefix="waveport-") as scratch,
            ProcessPoolExecutor(min(jobs, len(sources)), get_context("fork")) as pool,
        ):
            objects = [Path(scratch, f"{number}.o") for number in range(len(sources))]
            reasons = list(pool.map(self._compile, sources, objects))
            built = [each for each, reason in zip(objects, reasons, strict=True) if not reason]
            self._link(built, next(filter(None, reasons), None))
        return Path(self.output)

    def _compile(self, source: Path, output: Path) -> str | None:
        """Why it cannot be emulated, if it has kernels that the rest can do without."""
        settings = self.support.settings
        on_device = source.suffix.lower() in (".cu", ".hip")
        flags = self.device_flags if on_device else self.host_flags
        words = [word for flag in flags for word in (shlex.split(flag) if " -" in flag else [flag])]
        line = read_command_line(words, hip=not on_device or bool(settings.target))
        line.macros = {
            "TORCH_EXTENSION_NAME": self.name,
            "TORCH_API_INCLUDE_EXTENSION_H": "1",
        } | line.macros
        line.standard = STANDARD
        recipe = self.support.identity, Unit(source, line, hip=False).name(settings)
        unit = _Source(self.support, source, line, output)
        try:
            compile_as = unit.for_emulator if on_device else unit.for_host
            build = partial(unit.with_enough_of_torch, compile_as)
            offer(settings, output, compiling.cached(settings, recipe, output, build))
        except NotEmulatedError as error:
            return str(error)
        return None

    def _link(self, objects: list[Path], not_emulated: str | None) -> None:
        support, output = self.support, Path(self.output)
        flags = [flag for flag in self.link_flags if not _SUPPLIED_LIBRARY.fullmatch(flag)]
        if not objects:
            raise NotEmulatedError(not_emulated)

        def link() -> list[str]:
            stubs = objects[0].with_name("stubs.cpp")
            stubs.write_text(_stubs(objects, not_emulated))
            own = [os.fspath(support.device()), support.settings.runtime]
            run_tool([
                "g++", "-shared", "-fPIC", "-w", *map(str, objects), str(stubs), *flags, *own,
                *support.libraries, "-ltorch_python", "-Wl,-Bsymbolic-functions", "-o", str(output),
            ])  # fmt: skip
            return [flag for flag in flags if Path(flag).is_file()]

        contents = [digest(each.read_bytes()) for each in objects]
        compiling.cached(support.settings, (support.device(), contents, flags), output, link)


def _stubs(objects: list[Path], not_emulated: str | None) -> str:
    """Functions that torch has only for a GPU, or that lie in a file which cannot be emulated."""
    symbols = run_tool(["nm", "--extern-only", *map(str, objects)])
    defined = set(re.findall(r"^\w+ \w (\S+)$", symbols, re.MULTILINE))
    text = "namespace waveport { void not_emulated(const char*); }\n"
    text += 'extern "C" void waveport_absent(const char*);\n'
    for name in sorted(set(_UNDEFINED.findall(symbols)) - defined):
        if _OF_TORCH_ON_A_GPU.match(name):
            text += f'extern "C" void {name}() {{ waveport_absent("{name}"); }}\n'
        elif not_emulated and _is_own_function(name):
            reason = json.dumps(not_emulated)
            text += f'extern "C" void {name}() {{ waveport::not_emulated({reason}); }}\n'
    return text


def _is_own_function(symbol: str) -> bool:
    theirs = r"N?K?(?:S[a-z]|2at|3c10|5torch|6caffe2|8pybind11|8waveport|9__gnu_cxx|10__cxx)"
    return not re.match(rf"_Z(?:{theirs}|[TGnd]|\d+(?:hip|THP|__))", symbol)


@dataclass(frozen=True)
class _Source:
    support: Support
    source: Path
    line: CommandLine
    output: Path

    def with_enough_of_torch(
        self, compile_as: Callable[[CommandLine, Path], list[str]]
    ) -> list[str]:
        """First with the parts of torch that its files name, and if that fails with all of them."""
        own, included = self._headers()
        code = b"\n".join(path.read_bytes() for path in own)
        parts = {macro: "1" for macro, words in _PARTS_OF_TORCH.items() if words.search(code)}
        tensors = any(map(_USES_TENSORS.match, included))
        line = replace(self.line, macros=self.line.macros | parts)
        first = self.support.first_header(tensors=tensors)
        try:
            return compile_as(line, first)
        except CompileError as error:
            is_missing = re.search("declared|not a member|not name a|incomplete type", str(error))
            if "WAVEPORT_ALL_OF_TORCH" in parts or not (tensors and is_missing):
                raise
        return compile_as(replace(line, macros=line.macros | {"WAVEPORT_ALL_OF_TORCH": "1"}), first)

    def _headers(self) -> tuple[list[Path], list[str]]:
        """The project's files that the source reads, and the names of the other headers."""
        settings, line = self.support.settings, self.line
        compiler = {"__HIPCC__": "1"} if settings.target else {"__CUDACC__": "1"}
        macros = compiling.macro_flags(
            line.macros | settings.host_macros | settings.macros | compiler
        )
        folders = [
            each for each in line.includes if not Path(each).is_relative_to(self.support.root)
        ]
        flags = ["-M", "-MG", "-nostdinc", "-xc++", *macros, *(f"-I{each}" for each in folders)]
        environment = {"PATH": os.environ["PATH"]}
        done = subprocess.run(["g++", *flags, self.source], capture_output=True, env=environment)
        rule = os.fsdecode(done.stdout)
        if done.returncode or not rule:  # a condition needs a macro of those headers
            return [self.source], ["torch/"]
        paths = [Path(os.path.abspath(name)) for name in prerequisites(rule)]  # noqa: PTH100
        others = [os.path.relpath(path) for path in paths if not path.is_file()]
        return [path for path in paths if path.is_file()], others

    def for_emulator(self, line: CommandLine, first: Path) -> list[str]:
        support = self.support
        line = replace(
            line,
            includes=[
                each for each in line.includes if not Path(each).is_relative_to(support.root)
            ],
            forced_includes=["waveport/torch_kernels.h", *line.forced_includes],
        )
        flags = [AS_WHEN_PRECOMPILED, f"-include{first}", *support.includes]
        hip = self.source.suffix.lower() == ".hip"
        unit = Unit(self.source, line, hip, flags)
        return compiling.compile_unit(support.settings, unit, self.output)

    def for_host(self, line: CommandLine, first: Path) -> list[str]:
        """A binding is mostly the same at both widths, and then only one of them compiles it."""
        support, settings, output = self.support, self.support.settings, self.output
        if self.source.suffix == ".c":
            flags = [
                "-fPIC",
                *compiling.macro_flags(line.macros),
                *(f"-I{n}" for n in line.includes),
            ]
            return compiling.host_object(settings, "gcc", flags, self.source, output)
        macros, plain = output.with_suffix(".h"), output.with_suffix(".ii")
        macros.write_text(directives(line.macros | settings.host_macros), encoding="utf-8")
        words = ["g++", *HOST_FLAGS, *support.includes, f"-fmacro-prefix-map={settings.copy}/="]
        words += (f"-isystem{each}" for each in settings.host_includes)
        words += (f"-I{each}" for each in line.includes)
        words += (f"-include{each}" for each in (first, macros, *line.forced_includes))
        words += ("-fpch-preprocess", "-E", "-xc++", str(self.source), "-o", str(plain))
        files = compiling.run_compiler(words)
        code = digest([support.identity, re.sub(rb"(?m)^(# \d.*)?\n", b"", plain.read_bytes())])

        def compile_it() -> list[str]:
            settings.record("compiling", settings.shown(self.source))
            run_tool(["g++", *HOST_FLAGS, "-c", str(plain), "-o", str(output)])
            return []

        with (support.folder / f"binding-{code[:2]}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            compiling.cached(settings, code, output, compile_it)
        known = (os.fspath(support.root), os.fspath(macros), "/usr/include", "/usr/lib")
        return [file for file in files if not file.startswith(known)]
