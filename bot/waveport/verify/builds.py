"""Builds a candidate for each vendor: by the project's own build, and else source by source."""

import os
import posixpath
import re
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from waveport.build.diagnostics import Diagnostic, Place, parse_errors
from waveport.build.source import build_source
from waveport.build.toolchain import CudaCompiler, HipCompiler
from waveport.checks.sources import Checkout
from waveport.process import run_limited, scrubbed_environment
from waveport.project.compilation import Translation
from waveport.project.project import Project
from waveport.verify.candidate import Candidate, copy_of
from waveport.verify.evidence import Evidence, Outcome, listed, not_run
from waveport.verify.nvcc import LENIENT, project_flags, torch_flags
from waveport.verify.project_build import ProjectBuild
from waveport.verify.rocm_layout import rocm_of

_LOG_BYTES = 32 * 2**20
_NO_LIBRARY = re.compile(r"(?:unable to find library|cannot find) -l([\w+-]+)")
_NO_PROGRAM = re.compile(
    r"(?m)^(?:.*: )?([\w+.-]+): (?:[Cc]ommand )?not found$|^make\S*: ([\w+.-]+): No such file"
)
_CMAKE_ERROR = re.compile(r"CMake Error at (\S+):(\d+) \(\w+\):\s+(.*)")
_MAKE_ERROR = re.compile(r"(?m)^(?:\S+: \*\*\* \[)?([^\s:]+):(\d+): (?:\*\*\* (.*)|.*\] Error)")
_COMPLAINT = re.compile(r"(?im)^.*\b(?:error|fatal|undefined|multiple definition)\b.*$")


@dataclass(frozen=True)
class _Log:
    passed: bool
    text: str
    errors: tuple[Diagnostic, ...] = ()
    timed_out: bool = False

    def covers(self, source: str) -> bool:
        name = re.escape(posixpath.basename(source))
        return bool(re.search(rf"(?<![\w.-]){name}(?:\.o)?(?![\w.])", self.text))

    def builds_any(self, sources: Collection[str]) -> bool:
        """A build may pass because it leaves its GPU code out."""
        return bool(re.search(r"\.cu\b", self.text)) or any(map(self.covers, sources))

    @property
    def complaint(self) -> str:
        said = _COMPLAINT.search(self.text)
        return (said[0] if said else self.text.strip().rpartition("\n")[2]).strip()[:300]


class Builds:
    def __init__(
        self,
        base: Checkout,
        candidate: Candidate,
        edited: Project,
        compilers: tuple[HipCompiler | None, CudaCompiler | None],
        seconds: int,
        progress: Callable[[str], None],
    ) -> None:
        """`seconds` are for each command."""
        self._base = base
        self._candidate = candidate
        self._edited = edited
        self._hip, self._nvcc = compilers
        self._seconds = seconds
        self._progress = progress
        self._builds = [build for build in candidate.builds if build.system != "setup.py"]
        self._unedited: dict[ProjectBuild, _Log] = {}

    def for_amd(self) -> Evidence:
        if self._hip is None:
            return not_run("No HIP compiler is here; `waveport toolchain install` gets one.")
        targets = [target.name for target in self._edited.policy.targets]
        logs, sources = {}, list(self._candidate.sources)
        for build in self._builds:
            self._progress(f"Building for AMD with {build.path}")
            command = build.for_amd(rocm_of(self._hip), targets)
            log = logs[build] = self._run(command, build, self._candidate.edits)
            is_compiled = log.passed or (
                _NO_LIBRARY.search(log.text) and not any(e.trail for e in log.errors)
            )
            sources = [source for source in sources if not (is_compiled and log.covers(source))]
        alone = list(self._alone_for_amd(self._hip, sources))
        known = {(e.message, *e.trail[:1]) for part in alone for e in part.errors}
        parts = self._passed(logs, f"for {listed(targets)}")
        parts += (self._stopped(b, log, known) for b, log in logs.items() if not log.passed)
        if len(self._builds) < len(self._candidate.builds):
            alone[-1:] += [
                Evidence(each.outcome, "setup.py itself was not run.") for each in alone[-1:]
            ]
        return Evidence.of_all([*parts, *alone])

    def _passed(self, logs: Mapping[ProjectBuild, _Log], how: str) -> list[Evidence]:
        ended = {b.path: log for b, log in logs.items() if log.passed}
        idle = [path for path, log in ended.items() if not log.builds_any(self._candidate.sources)]
        parts = [not_run(f"{path} ends without compiling any GPU code {how}.") for path in idle]
        if paths := [path for path in ended if path not in idle]:
            verb = "build" if paths[1:] else "builds"
            parts.insert(0, Evidence(Outcome.PASSED, f"{listed(paths)} {verb} it {how}."))
        return parts

    def _stopped(self, build: ProjectBuild, log: _Log, known: Collection[object]) -> Evidence:
        """`known` has the errors that a source gave alone, which come with the compiler's fixes."""
        if log.timed_out:
            return self._too_slow(build.path)
        if of_the_code := [e for e in log.errors if e.trail and not e.missing_header]:
            further = [e for e in of_the_code if (e.message, *e.trail[:1]) not in known]
            old = (
                {(e.message, e.trail[0].path) for e in self._before(build).errors if e.trail}
                if further
                else ()
            )
            new = tuple(e for e in further if (e.message, e.trail[0].path) not in old)
            if new or len(further) < len(of_the_code):
                return Evidence(Outcome.FAILED, f"{build.path} stops at errors in the code.", new)
            return not_run(f"{build.path} has the same errors here without the edits.")
        if headers := dict.fromkeys(e.missing_header for e in log.errors if e.missing_header):
            return not_run(f"{build.path} stops, as it does not find {listed(headers)}.")
        if libraries := dict.fromkeys(_NO_LIBRARY.findall(log.text)):
            said = f"{build.path} compiles it, but cannot link it without {listed(libraries)}."
            return Evidence(Outcome.NOT_RUN, said, only_unlinked=True)
        if program := _NO_PROGRAM.search(log.text):
            return not_run(f"{build.path} needs {program[1] or program[2]}, which is not here.")
        if self._nvcc and not self._before(build).passed:
            aside = "It does not build with nvcc here either, even without the edits."
            return not_run(f"{build.path} stops: {log.complaint.rstrip('.')}. {aside}")
        stop = _CMAKE_ERROR.search(log.text) or _MAKE_ERROR.search(log.text)
        path = posixpath.normpath(posixpath.join(build.folder, stop[1])) if stop else ""
        place = (
            Place(path, int(stop[2]))
            if stop and path in self._edited.tree.paths()
            else Place(build.path, 1)
        )
        error = Diagnostic((stop and stop[3]) or log.complaint, [place])
        return Evidence(Outcome.FAILED, f"{build.path} fails.", (error,))

    def _too_slow(self, what: str) -> Evidence:
        return not_run(f"{what} had not finished after {self._seconds:,} s (build.timeout).")

    def _before(self, build: ProjectBuild) -> _Log:
        if build not in self._unedited:
            self._unedited[build] = self._run(build.for_nvidia() or "", build, {})
        return self._unedited[build]

    def _run(self, command: str, build: ProjectBuild, edits: Mapping[str, bytes]) -> _Log:
        environment = scrubbed_environment() | {
            "LC_ALL": "C",
            "CMAKE_BUILD_PARALLEL_LEVEL": str(os.cpu_count() or 1),
        }
        # make goes on after an error, and prints even the recipes that it is told to hide.
        environment["MAKEFLAGS"] = "-k --trace" if build.system == "make" else "-k"
        if self._nvcc and not shutil.which("nvcc"):
            environment["PATH"] = f"{self._nvcc.program.parent}:{environment.get('PATH', '')}"
        with copy_of(self._base, self._base.project.tree.paths(), edits) as copy:
            done = run_limited(
                ["sh", "-c", command],
                timeout=self._seconds,
                environment=environment,
                folder=copy,
                kept_bytes=_LOG_BYTES,
            )
            errors = parse_errors(done.output, copy, copy / build.folder)
            return _Log(
                not done.returncode,
                done.output.replace(f"{copy}/", ""),
                tuple(errors),
                done.timed_out,
            )

    def _alone_for_amd(self, compiler: HipCompiler, sources: Sequence[str]) -> Iterator[Evidence]:
        built, unbuilt, failed = [], dict[str, list[str]](), {}
        for source in sources:
            self._progress(f"Building {source} for AMD")
            errors, trouble = self.amd_errors(compiler, self._edited, source)
            original = self._candidate.original(source)
            if errors and self._nvcc and self._is_broken_anyway(original):
                trouble = "nvcc does not build it either."
            if trouble:
                unbuilt.setdefault(trouble, []).append(source)
            elif errors:
                failed[source] = errors
            else:
                built.append(source)
        if failed:
            every = tuple(error for errors in failed.values() for error in errors)
            yield Evidence(Outcome.FAILED, f"clang does not compile {listed(failed)}.", every)
        if built:
            targets = listed(target.name for target in self._edited.policy.targets)
            yield Evidence(Outcome.PASSED, f"clang compiles {listed(built)} for {targets}.")
        for why, paths in unbuilt.items():
            said = f"Not built: {listed(paths)}. {why}"
            yield Evidence(Outcome.NOT_RUN, said, untried=frozenset(paths))

    def amd_errors(
        self, compiler: HipCompiler, project: Project, source: str
    ) -> tuple[tuple[Diagnostic, ...], str]:
        """The errors of one source, or else why it could not be tried."""
        if source.lower().endswith(".c"):
            return (), "It is C, and no build file gives its compiler."
        for target in project.policy.targets:
            compilation = project.compilation(source, target)
            stands_alone = (
                self._candidate.needs_no_translator
                and compilation.translation is not Translation.HIPIFY
            )
            translation = Translation.NONE if stands_alone and project is self._edited else None
            output = build_source(
                compiler, project, compilation, translation=translation, seconds=self._seconds
            )
            if output.missing:
                return (), f"It needs {output.missing.what}, which is not here."
            if not output.clean:
                return tuple(output.errors), output.trouble or ""
        return (), ""

    def _is_broken_anyway(self, source: str) -> bool:
        """A header that is missing for nvcc says nothing of the code."""
        log = self._with_nvcc(source, {}) if not source.endswith(".hip") else None
        return bool(log and not log.passed and "No such file" not in log.text and not log.timed_out)

    def for_nvidia(self) -> Evidence:
        if self._nvcc is None:
            return not_run("nvcc is not here.")
        candidate, logs, parts = self._candidate, {}, []
        sources = [
            s for s in map(candidate.original, candidate.sources) if not s.lower().endswith(".hip")
        ]
        for build in self._builds:
            self._progress(f"Building for NVIDIA with {build.path}")
            log = logs[build] = self._run(build.for_nvidia() or "", build, candidate.edits)
            if log.passed:
                sources = [source for source in sources if not log.covers(source)]
            elif log.timed_out:
                parts.append(self._too_slow(build.path))
            elif not self._before(build).passed:
                parts.append(
                    not_run(
                        f"{build.path} does not build for NVIDIA here, with or without the edits."
                    )
                )
            else:
                return Evidence(Outcome.FAILED, f"{build.path} no longer builds: {log.complaint}")
        return Evidence.of_all(
            [*self._passed(logs, "with nvcc"), *parts, *self._alone_for_nvidia(sources)]
        )

    def _alone_for_nvidia(self, sources: Collection[str]) -> Iterator[Evidence]:
        built, unbuilt = [], []
        for source in sources:
            self._progress(f"Building {source} for NVIDIA")
            if (log := self._with_nvcc(source, self._candidate.edits)).passed:
                built.append(source)
            elif log.timed_out:
                yield self._too_slow(source)
            elif self._with_nvcc(source, {}).passed:
                yield Evidence(Outcome.FAILED, f"nvcc no longer compiles {source}: {log.complaint}")
            else:
                unbuilt.append(source)
        if built:
            yield Evidence(Outcome.PASSED, f"nvcc compiles {listed(built)}.")
        if unbuilt:
            yield not_run(
                f"nvcc does not compile {listed(unbuilt)} here, with or without the edits."
            )

    def _with_nvcc(self, source: str, edits: Mapping[str, bytes]) -> _Log:
        assert self._nvcc
        compilation = self._base.project.compilation(source)
        with copy_of(self._base, [source, *compilation.headers], edits) as copy:
            flags = [*project_flags(compilation, copy), *torch_flags(compilation), *LENIENT]
            command = [*self._nvcc.command(copy / source, "sm_80"), *flags, "-c", "-o", "nvcc.o"]
            done = run_limited(
                command, timeout=self._seconds, environment=scrubbed_environment(), folder=copy
            )
            return _Log(
                not done.returncode, done.output.replace(f"{copy}/", ""), timed_out=done.timed_out
            )
