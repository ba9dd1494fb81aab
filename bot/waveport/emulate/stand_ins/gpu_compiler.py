"""Stands in for nvcc, hipcc and ROCm's clang."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from waveport.depfile import make_rule
from waveport.emulate.settings import RENAMED_BY_HIPIFY, Settings
from waveport.emulate.stand_ins import compiling
from waveport.emulate.stand_ins.command_line import CommandLine, Source, read_command_line
from waveport.emulate.stand_ins.compiling import CompileError, run_tool
from waveport.emulate.stand_ins.kernels import Unit
from waveport.emulate.stand_ins.queries import hip_version, nvcc_version

# CMake tells a compiler by what it makes of these files. They hold no kernel.
_PROBE_MACROS = {
    "CMakeCUDACompilerId": "__CUDACC__ __NVCC__ __CUDACC_VER_MAJOR__=12 __CUDACC_VER_MINOR__=8"
    " __CUDACC_VER_BUILD__=0",
    "CMakeCUDACompilerABI": "__CUDACC__",
    "CMakeHIPCompilerId": "__HIP__ __clang__ __clang_major__=20 __clang_minor__=0"
    " __clang_patchlevel__=0",
    "CMakeHIPCompilerABI": "__HIP__",
}
_QUESTIONS = {"--version", "-V", "--list-gpu-code", "--list-gpu-arch", "-code-ls", "-arch-ls"}


def gpu_compiler(settings: Settings, words: Sequence[str], *, hip: bool) -> int:
    line = read_command_line(words, hip=hip)
    if asked := _QUESTIONS & line.switches:
        print(_answer(settings, asked.pop(), hip))
        return 0
    if asked := {"-v", "--verbose", "--dryrun", "-dryrun"} & line.switches:
        print(_account(settings, hip), file=sys.stderr)
        has_work = any(isinstance(each, Source) or Path(each).is_file() for each in line.inputs)
        if not has_work or "dryrun" in "".join(asked):
            return 0
    if hip:
        line.macros.pop("__HIP_PLATFORM_AMD__", None)  # the width decides it
        settings.macros.pop(RENAMED_BY_HIPIFY, None)  # this build is the project's own for AMD
    if not line.inputs:
        raise CompileError("error: no input files")
    with tempfile.TemporaryDirectory(prefix="waveport-") as scratch:
        return _Driver(settings, line, hip, Path(scratch)).run()


def _answer(settings: Settings, question: str, hip: bool) -> str:
    if "code" in question or "arch" in question:
        return "sm_80" if "code" in question else "compute_80"
    if not hip:
        return nvcc_version()
    return f"HIP version: {hip_version(settings)}\nclang version 20.0.0 (waveport's emulator)"


def _account(settings: Settings, hip: bool) -> str:
    """What CMake looks for in the output of `-v`."""
    root = settings.toolkit
    if hip:
        found = f"Found HIP installation: {root}, version {hip_version(settings)}"
        return f"{found}\n cc1 -target-cpu {settings.target or 'gfx942'} -x hip"
    libraries = f'"-L{root}/lib64"'
    steps = (
        f"TOP={root}",
        f"PATH={root}/bin",
        f'INCLUDES="-I{root}/include"',
        f"LIBRARIES={libraries}",
        "cicc -arch compute_80",
        f"g++ a.o {libraries} -lcudadevrt -lcudart_static -o a.out",
    )
    return "\n".join(f"#$ {step}" for step in steps)


class _Driver:
    def __init__(self, settings: Settings, line: CommandLine, hip: bool, scratch: Path) -> None:
        self.settings, self.line, self.hip, self.scratch = settings, line, hip, scratch

    def run(self) -> int:
        line = self.line
        match line.mode:
            case "compile":
                for source in line.sources:
                    self._compile_only(source)
            case "dependencies" | "preprocess":
                self._preprocess()
            case "empty":
                names = [each.path.with_suffix(".ptx").name for each in line.sources]
                self._output(names[0] if names else "a_dlink.o").write_text("/* emulated */\n")
                if line.output and line.output.endswith((".o", ".obj")):
                    run_tool(["as", os.devnull, "-o", line.output])
            case "archive":
                objects = [each for each in self._link_inputs() if each.endswith(".o")]
                self._output("a.a").unlink(missing_ok=True)
                run_tool(["ar", "qcs", os.fspath(self._output("a.a")), *objects])
            case "link":
                program = self._output("a.out").absolute()
                inputs = [*self._link_inputs(), self.settings.runtime, "-pthread"]
                run_tool(["g++", f"-L{self.settings.toolkit}/lib", *inputs, "-o", str(program)])
                if line.run:
                    return subprocess.run([program, *line.run_arguments], check=False).returncode
        return 0

    def _output(self, default: str) -> Path:
        return Path(self.line.output or Path(self.line.output_folder, default))

    def _compile_only(self, source: Source) -> None:
        line, output = self.line, self._output(source.path.with_suffix(".o").name)
        files = self._compile(source, self.scratch / "only.o")
        shutil.copyfile(self.scratch / "only.o", output)
        if line.writes_dependencies or line.dependency_file:
            rule = make_rule(line.dependency_target or os.fspath(output), files)
            Path(line.dependency_file or output.with_suffix(".d")).write_bytes(os.fsencode(rule))

    def _link_inputs(self) -> list[str]:
        words = []
        for number, each in enumerate(self.line.inputs):
            if isinstance(each, Source):
                output = self.scratch / f"{number}-{each.path.stem}.o"
                self._compile(each, output)
            words.append(os.fspath(output) if isinstance(each, Source) else each)
        return words

    def _compile(self, source: Source, output: Path) -> list[str]:
        if not source.path.is_file():
            raise CompileError(f"error: {source.path}: No such file or directory")
        name = source.path.stem
        if source.language == "device" and name not in _PROBE_MACROS:
            return compiling.device_object(
                self.settings, Unit(source.path, self.line, self.hip), output
            )
        macros = _PROBE_MACROS.get(name, "").split()
        flags = [*self._host_flags(source), *(f"-D{macro}" for macro in macros)]
        compiler = shutil.which("gcc" if source.language == "c" else "g++") or "g++"
        return compiling.host_object(self.settings, compiler, flags, source.path, output)

    def _host_flags(self, source: Source) -> list[str]:
        line = self.line
        language = ["-xc"] if source.language == "c" else ["-xc++", f"-std=gnu++{line.standard}"]
        return [
            *language,
            "-fPIC",
            "-w",
            *line.host_flags,
            *compiling.macro_flags(line.macros),
            *(f"-I{folder}" for folder in line.includes),
            *(f"-include{name}" for name in line.forced_includes),
        ]

    def _preprocess(self) -> None:
        """As for the host. Compiling is what lists every header that a kernel reads."""
        line, text = self.line, ""
        for source in line.sources:
            target = line.dependency_target or source.path.with_suffix(".o").name
            wanted = ["-MM", "-MG", "-MT", target] if line.mode == "dependencies" else ["-E"]
            flags = [*self._host_flags(source), *compiling.host_flags(self.settings)]
            text += run_tool(["g++", *flags, *wanted, os.fspath(source.path)])
        if destination := line.dependency_file or line.output:
            Path(destination).write_text(text, encoding="utf-8")
        else:
            sys.stdout.write(text)
