"""Which build files a tree has, and what AMD's and NVIDIA's configurations of each come to."""

import posixpath
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from itertools import chain
from pathlib import PurePosixPath
from typing import NamedTuple

from waveport.lazy import lazy
from waveport.project.buildfiles.artifacts import Artifact, Place, System
from waveport.project.buildfiles.disk import Disk, Folders, Question, absolute
from waveport.project.buildfiles.machine import Evaluation, stem
from waveport.project.buildfiles.switches import Configuration, Vendor
from waveport.project.built import Answer, Built
from waveport.project.files import CPP_SUFFIXES, SOURCE_SUFFIXES, Files, is_source
from waveport.project.flags import NO_FLAGS, Flags
from waveport.project.twins import is_named_for_cuda, is_named_for_hip

_SYSTEMS: dict[str, System] = {
    "setup.py": "setup.py",
    "CMakeLists.txt": "cmake",
    **dict.fromkeys(("GNUmakefile", "Makefile", "makefile"), "make"),
}
_INTERPRETERS = {"setup.py": "python", "cmake": "cmake", "make": "make"}
_OTHER_MAKEFILE = re.compile(r"(?i)makefile[._-](hip|rocm|amd|cuda|nvidia|gpu)\w*")
_INCLUDED = re.compile(r".*\.(cmake|mk|mak)|Make\..*")
_OF_HIP = re.compile(r"(?i)hip|rocm|roc::|amdgpu")
_NAMES_HIP = re.compile(rb"(?i)(?<![a-z])(hip|rocm)")
_MANY_KERNELS = 5
_MOST_FETCHED = 400
_MOST_SCRIPTS_ELSEWHERE = 30


def _system(name: str) -> System | None:
    return _SYSTEMS.get(name) or ("make" if _OTHER_MAKEFILE.fullmatch(name) else None)


def is_build_file(path: str) -> bool:
    name = posixpath.basename(path)
    return bool(_system(name) or _INCLUDED.fullmatch(name))


class _Remembered(NamedTuple):
    script: str
    configuration: Configuration
    answers: dict[Question, object]
    evaluation: Evaluation


# The base and the head of a change, and one commit and the next, mostly have the same build.
_remembered: deque[_Remembered] = deque(maxlen=48)


def _listed(evaluation: Evaluation) -> dict[str, Artifact]:
    """The artifact of each source: one that the default options build, if there is any."""
    listed: dict[str, Artifact] = {}
    for artifact in evaluation.artifacts:
        for path in artifact.sources:
            if path not in listed or (
                path in listed[path].optional and path not in artifact.optional
            ):
                listed[path] = artifact
    return listed


class Script:
    """One build file that a user would start from, with all that it includes."""

    def __init__(self, path: str, folders: Folders) -> None:
        self.path = path
        self.system = _system(posixpath.basename(path)) or "make"
        self._folders = folders

    def _evaluate(self, configuration: Configuration) -> Evaluation:
        for each in reversed(list(_remembered)):
            is_alike = (each.script, each.configuration) == (self.path, configuration)
            if is_alike and self._folders.agree_with(each.answers):
                return each.evaluation
        language = _INTERPRETERS[self.system]
        module = import_module(f"waveport.project.buildfiles.{language}.interpreter")
        disk = Disk(self._folders)
        evaluation: Evaluation = module.Interpreter(disk, configuration, self.path).evaluate()
        _remembered.append(_Remembered(self.path, configuration, disk.answers, evaluation))
        return evaluation

    @lazy
    def _plain_amd(self) -> Evaluation:
        return self._evaluate(Configuration.AMD)

    @lazy
    def nvidia(self) -> Evaluation:
        return self._evaluate(Configuration.NVIDIA)

    @lazy
    def amd(self) -> Evaluation | None:
        """None if the project has no AMD build."""
        found = self._plain_amd
        if Vendor.CUDA in found.switches and self._may_need_cuda_switched_on(found):
            other = self._evaluate(Configuration.AMD_WITH_CUDA)
            adds = not _is_for_amd(found) or _listed(other).keys() - _listed(found).keys()
            if adds and _is_for_amd(other) and Vendor.NVIDIA not in other.toolkits:
                return other
        return found if _is_for_amd(found) else None

    def _may_need_cuda_switched_on(self, plain: Evaluation) -> bool:
        """In some projects HIP is a way to build the CUDA back end."""
        if any(map(is_named_for_hip, _listed(plain))):
            return False  # a back end of its own
        asked = self.nvidia.switches.get(Vendor.AMD, {}).keys()
        if asked - plain.switches.get(Vendor.AMD, {}).keys():
            return True
        sources = _listed(plain).keys()
        is_empty = not any(path.lower().endswith(SOURCE_SUFFIXES) for path in sources)
        return is_empty and bool(asked) and sources < self._for_nvidia.keys()

    @lazy
    def judged(self) -> Evaluation:
        """A project with no AMD build is judged as its CUDA build."""
        return self.amd or self.nvidia

    @lazy
    def listed(self) -> dict[str, Artifact]:
        return _listed(self.judged)

    @lazy
    def _for_nvidia(self) -> dict[str, Artifact]:
        return _listed(self.nvidia)

    @lazy
    def by_folder(self) -> dict[str, Artifact]:
        """An artifact that has a source in or below each folder: for the GPU, if there is one."""
        found: dict[str, Artifact] = {}
        for path in sorted(self.listed, key=lambda p: not p.lower().endswith(SOURCE_SUFFIXES)):
            folder = path
            while folder and (folder := posixpath.dirname(folder)) not in found:
                found[folder] = self.listed[path]
        return found

    def reads(self, script: str) -> bool:
        def has(evaluation: Evaluation) -> bool:
            return script in evaluation.scripts or script.startswith(tuple(evaluation.passed_over))

        return has(self.judged) or has(self.nvidia)

    def built(self, path: str) -> Built | None:
        """None if it says nothing of that file."""
        if artifact := self.listed.get(path):
            at = artifact.sources[path]
            if self.amd and path in artifact.optional and self._is_switched_off(path, self.amd):
                return _built(Answer.NO, f"{at.path} builds it by default for CUDA only", at)
            if self.amd:
                needs = " if an option is set" if path in artifact.optional else ""
                return _built(Answer.YES, f"{at.path} builds it for AMD{needs}", at)
            if artifact.kind == "CUDAExtension":
                return _built(
                    Answer.YES,
                    f"{at.path} lists it in an extension that PyTorch also builds for ROCm",
                    at,
                )
            return _built(
                Answer.UNKNOWN,
                f"{at.path} has no AMD build, so it is judged as it is built for CUDA",
                at,
            )
        if self.amd is None:
            return None
        doubt = self.amd.mentioned.get(path)
        generated = (at for name, at in self.amd.generated.items() if stem(name) == stem(path))
        if doubt := doubt or next(generated, None):
            return _built(
                Answer.UNKNOWN, f"{doubt.path} hands it to a step that was not followed", doubt
            )
        artifact = self._for_nvidia.get(path)
        listing = artifact.sources[path] if artifact else self.nvidia.mentioned.get(path)
        if listing is None or not is_source(path):
            return None
        deciding = self._deciding(path, self.amd)
        unread = _covering(self.amd.opaque - self.nvidia.opaque, path)
        if unread and not (deciding and self._shares_kernels):
            return _built(
                Answer.UNKNOWN, f"{unread.path} works out its sources for AMD as it runs", unread
            )
        at = deciding or listing
        return _built(Answer.NO, f"{at.path} builds it for CUDA only", at)

    def _is_switched_off(self, path: str, amd: Evaluation) -> bool:
        """An option that is on by default for NVIDIA and off for AMD marks unported code."""
        for file, line, end_line in (arm.at for arm in amd.under.get(stem(path), ()) if arm.holds):
            test = self._folders.files.content_or_empty(file).splitlines()[line - 1 : end_line]
            named = re.findall(r"\w+", b" ".join(test).decode("latin-1"))
            if any(amd.defaults.get(n) is False and self.nvidia.defaults.get(n) for n in named):
                return True
        return False

    @lazy
    def _shares_kernels(self) -> bool:
        """Then what stands in CUDA's arm alone was put there to keep it from AMD."""
        shared = self.listed.keys() & self._for_nvidia.keys()
        return sum(path.lower().endswith(SOURCE_SUFFIXES) for path in shared) >= _MANY_KERNELS

    def leaves_out(self, path: str) -> bool:
        """Whether it builds kernels for AMD, from lists that were all read and lack this file."""
        if self.amd is None or self.built(path) or _covering(self.amd.opaque, path):
            return False
        return any(each.lower().endswith(SOURCE_SUFFIXES) for each in self.listed)

    @lazy
    def is_for_cuda_alone(self) -> bool:
        """Whether it asks for NVIDIA's compiler, and has no AMD build that we might have missed."""
        text = b"".join(map(self._folders.files.content_or_empty, self.nvidia.scripts))
        calls_nvcc = self.system == "make" and b"nvcc" in text.lower()
        return (calls_nvcc or Vendor.NVIDIA in self.nvidia.toolkits) and not _NAMES_HIP.search(text)

    def _deciding(self, path: str, amd: Evaluation) -> Place | None:
        """The line that removes it, or the outermost condition that only NVIDIA's build passes."""
        name = posixpath.basename(path)
        if name in amd.removed and name not in self.nvidia.removed:
            return amd.removed[name]
        arms = self.nvidia.under.get(stem(path), ())
        passed = (arm for arm in arms if arm not in amd.entered)
        tested = (arm.at for arm in passed if arm._replace(holds=not arm.holds) in amd.entered)
        left = (at for at in amd.returns if at not in self.nvidia.returns)
        home = self._for_nvidia[path].sources[path].path if path in self._for_nvidia else None
        return next(tested, None) or next((at for at in left if at.path == home), None)


def _covering(opaque: Iterable[tuple[Place, str]], path: str) -> Place | None:
    return min((at for at, start in opaque if absolute(path).startswith(start)), default=None)


def _built(answer: Answer, reason: str, at: Place) -> Built:
    return Built(answer, reason, at.path, at.line)


def _is_for_amd(evaluation: Evaluation) -> bool:
    """A switch that only says AMD may mean the processor, or SuiteSparse's ordering."""
    names = evaluation.switches.get(Vendor.AMD, {}).values()
    has_kernels = any(path.lower().endswith(SOURCE_SUFFIXES) for path in _listed(evaluation))
    knows_hip = Vendor.AMD in evaluation.toolkits or any(map(_OF_HIP.search, names))
    return evaluation.complete and (knows_hip or (bool(names) and has_kernels))


class BuildFiles:
    """A build file is evaluated only once a file in or below its folder is asked about."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._folders = Folders(files)
        self._scripts: dict[str, Script] = {}
        self._of_headers: dict[str, tuple[Script, Artifact] | None] = {}

    @lazy
    def _by_folder(self) -> dict[str, list[str]]:
        names = self._files.by_name
        found = [path for name in names if is_build_file(name) for path in names[name]]
        found = [path for path in found if path not in self._files.aliases]
        found.sort(
            key=lambda path: (
                path.count("/"),
                not path.endswith("setup.py"),
                "ake" in path[-8:],
                path,
            )
        )
        self._files.load(found[:_MOST_FETCHED])
        folders: dict[str, list[str]] = {}
        for path in found:
            if _system(posixpath.basename(path)):
                folders.setdefault(posixpath.dirname(path), []).append(path)
        return folders

    def above(self, folder: str, system: System | None = None) -> Iterator[Script]:
        """Those in `folder` and around it, the outermost first, unless another includes them."""
        parts = folder.split("/") if folder else []
        outer: list[Script] = []
        for depth in range(len(parts) + 1):
            for path in self._by_folder.get("/".join(parts[:depth]), ()):
                kind = _system(posixpath.basename(path))
                if system not in (None, kind):
                    continue
                alike = (s for s in outer if s.system == kind)
                if not any(script.reads(path) for script in alike):
                    outer.append(self._scripts.setdefault(path, Script(path, self._folders)))
                    yield outer[-1]

    @lazy
    def _naming_hip(self) -> list[Script]:
        """A build file elsewhere may also compile a source for AMD, as hip/Makefile may."""
        paths = [path for paths in self._by_folder.values() for path in paths][:_MOST_FETCHED]
        naming = (
            p
            for p in paths
            if _NAMES_HIP.search(self._files.content_or_empty(p) + p.encode(errors="replace"))
        )
        reaching = [p for p in naming if b".." in self._files.content_or_empty(p)]
        scripts = (
            s
            for p in reaching[:_MOST_SCRIPTS_ELSEWHERE]
            for s in self.above(posixpath.dirname(p))
            if s.path == p
        )
        return list(scripts)

    @lazy
    def scripts(self) -> list[Script]:
        """Every build file that no other includes."""
        folders = list(self._by_folder)[:_MOST_FETCHED]
        return list(dict.fromkeys(script for folder in folders for script in self.above(folder)))

    @lazy
    def artifacts(self) -> list[Artifact]:
        return [artifact for script in self.scripts for artifact in script.judged.artifacts]

    def _asked_about(self, path: str) -> Iterator[Script]:
        folder = posixpath.dirname(path)
        if path.lower().endswith(SOURCE_SUFFIXES):
            yield from self.above(folder)
            yield from self._naming_hip
            return
        for script in self.above(folder):
            yield script
            if script.listed:  # no other makefile: a large project has one beside each test
                others = chain(self.above(folder, "setup.py"), self.above(folder, "cmake"))
                yield from (other for other in others if other is not script)
                return

    def listing(self, path: str) -> tuple[Script, Artifact] | None:
        """What compiles `path`: an AMD build if one does."""
        first = None
        for script in self._asked_about(path):
            if artifact := script.listed.get(path):
                if script.amd:
                    return script, artifact
                first = first or (script, artifact)
        return first

    def built(self, path: str) -> Built | None:
        said: list[tuple[Script, Built]] = []
        for script in self._asked_about(path):
            if built := script.built(path):
                if built.answer is Answer.YES and script.amd:
                    return built
                said.append((script, built))
        # What an AMD build says counts for more than that another build file has none.
        said.sort(key=lambda each: (each[0].amd is None, each[1].answer is Answer.NO))
        if said and all(s.amd is None and b.answer is Answer.UNKNOWN for s, b in said):
            return self._left_to_cuda(path, [script for script, _ in said]) or said[0][1]
        return said[0][1] if said else None

    def _left_to_cuda(self, path: str, scripts: list[Script]) -> Built | None:
        """For a source that only builds for CUDA list, below an AMD build that does not."""
        others = self.above(posixpath.dirname(path))
        for_amd = next((script for script in others if script.leaves_out(path)), None)
        if for_amd is None or not all(script.is_for_cuda_alone for script in scripts):
            return None
        if _NAMES_HIP.search(self._files.content_or_empty(path)):
            return None
        at = scripts[0].listed[path].sources[path]
        reason = f"{at.path} builds it for CUDA only, and {for_amd.path} does not list it for AMD"
        return _built(Answer.NO, reason, at) if path.lower().endswith(".cu") else None

    def is_handled_for_amd(self, path: str) -> bool:
        """Whether an AMD build gives it to some step, such as a translator.

        A step of the CUDA back end's own build file is reached only by an option.
        """
        steps = (script.amd.mentioned.get(path) for script in self._asked_about(path) if script.amd)
        return any(at and not is_named_for_cuda(at.path) for at in steps)

    def nearest(self, path: str) -> tuple[Script, Artifact] | None:
        """As `listing`. A header is taken to be compiled as the sources around it are."""
        if is_source(path):
            return self.listing(path)
        folder = posixpath.dirname(path)
        if folder not in self._of_headers:
            scripts = (s for s in self._asked_about(path) if s.by_folder)
            ranked = sorted(scripts, key=lambda script: script.amd is None)
            around = [folder, *map(str, PurePosixPath(path).parents[1:-1]), ""]
            found = ((s, s.by_folder[f]) for f in around for s in ranked if f in s.by_folder)
            self._of_headers[folder] = next(found, None)
        return self._of_headers[folder]

    def is_listed_for_amd(self, path: str, *, usually: bool = True) -> bool:
        """With `usually`, only if no option has to be set for it."""
        listing = self.listing(path)
        return bool(listing and listing[0].amd and not (usually and path in listing[1].optional))

    def is_for_amd(self, path: str) -> bool:
        listing = self.nearest(path)
        return bool(listing and listing[0].amd)

    def flags(self, path: str) -> Flags:
        if (listing := self.nearest(path)) is None:
            return NO_FLAGS
        script, artifact = listing
        is_for_host = path.lower().endswith(CPP_SUFFIXES) and path not in script.judged.mentioned
        flags = artifact.host_flags if is_for_host else artifact.flags
        return flags | artifact.source_flags.get(path, NO_FLAGS)

    def generated_headers(self, path: str) -> Mapping[str, tuple[str, str]]:
        """By where the build writes each: its template, and its text."""
        script = next(self.above(posixpath.dirname(path), "cmake"), None)
        return script.judged.headers if script else {}
