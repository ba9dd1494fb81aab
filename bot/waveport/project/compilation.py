"""One source as it is compiled for one AMD target."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from waveport.cpp import guards
from waveport.cpp.conditions import Absent, Definition
from waveport.cpp.limits import MAX_HEADERS, Deadline, UnanalysableError
from waveport.cpp.macros import Macro
from waveport.cpp.preprocessor import Arms, Preprocessor
from waveport.lazy import lazy
from waveport.project.built import Built
from waveport.project.features import wrapping_features
from waveport.project.flags import Flags
from waveport.project.includes import Search, folder_for, generated_name
from waveport.vendors.headers import PYTORCH_HEADERS
from waveport.vendors.macros import SYNC_BUILTINS
from waveport.vendors.targets import Target

if TYPE_CHECKING:
    from waveport.project.project import Project

_RUNTIME_NAME = re.compile(r"cuda[A-Z]\w+")


class Translation(StrEnum):
    """How CUDA's names become HIP's."""

    NONE = "none"  # they do not: the source must use HIP's
    OWN_HEADER = "own-header"  # a header of the project maps those that it needs
    HIPIFY = "hipify"  # the build runs a translator
    UNKNOWN = "unknown"  # nothing says, as in a project with no AMD build yet


class Compilation:
    """It comes from waveport.toml, compile_commands.json, the build files, and then guesses.

    A path is relative to the tree's root, or absolute where it lies outside the tree.
    """

    def __init__(self, project: "Project", path: str, target: Target, extra: Flags) -> None:
        self.path = path
        self.target = target
        self.rocm = project.policy.rocm
        self.stated = project.statements.flags(path) | extra
        self._project = project
        self._generated = project.build_files.generated_headers(path)
        self._search = Search(project.includes, self.stated.search_path, self._generated)

    @property
    def language(self) -> Literal["hip", "cuda"]:
        """What the source is written in."""
        return "hip" if self.translation is Translation.NONE else "cuda"

    @property
    def built(self) -> Built:
        return self._project.built(self.path)

    @property
    def exact(self) -> bool:
        """Whether the project's own HIP build gave the flags, so that no macro is guessed."""
        command = self._project.statements.commands.get(self.path)
        return command is not None and command.for_hip

    @lazy
    def _included_names(self) -> list[str]:
        return [include.name for each in self.walk.inclusions.values() for include in each.includes]

    @lazy
    def is_pytorch(self) -> bool:
        """Whether it is part of a PyTorch extension."""
        listing = self._project.build_files.nearest(self.path)
        if listing and listing[1].for_pytorch:
            return True
        return any(name.startswith(PYTORCH_HEADERS) for name in self._included_names)

    @lazy
    def translation(self) -> Translation:
        build_files, is_hip = self._project.build_files, self.path.lower().endswith(".hip")
        listing = build_files.nearest(self.path)
        is_for_amd = self.exact or build_files.is_for_amd(self.path)
        knows_hip = any("hip/hip_runtime" in name for name in self._included_names)
        has_own_header = knows_hip and any(map(_RUNTIME_NAME.fullmatch, self.walk.macros))
        if not is_hip and listing and listing[1].hipified:
            return Translation.HIPIFY
        if not is_hip and self.is_pytorch and not (is_for_amd and has_own_header):
            return Translation.HIPIFY
        if has_own_header:
            return Translation.OWN_HEADER
        # Where HIP is never included, a script that we do not know may translate beforehand.
        return Translation.NONE if is_hip or (knows_hip and is_for_amd) else Translation.UNKNOWN

    @property
    def generated_headers(self) -> dict[str, str]:
        """What the build would write from templates, by the name that includes it."""
        found = {name: generated_name(self._generated, name) for name in self._included_names}
        return {name: self._generated[path][1] for name, path in found.items() if path}

    # As the scanner reads it

    def preprocess(
        self, deadline: Deadline, *, host: bool = False, arms: Arms = frozenset()
    ) -> Preprocessor:
        """Walks the device pass or the host pass. Raises `UnanalysableError`."""
        preprocessor = self._preprocessor(deadline, host, arms)
        self._read(preprocessor)
        if not (host or arms):
            self.walk = preprocessor
        if self._wrongly_passes_for_nvcc(preprocessor):
            self._predefined["__CUDACC__"] = Absent.UNDEFINED
            return self.preprocess(deadline, host=host, arms=arms)
        return preprocessor

    def _wrongly_passes_for_nvcc(self, walk: Preprocessor) -> bool:
        """`__CUDACC__` is taken to be defined because hipify renames it, but none may run."""
        if "__CUDACC__" not in walk.tested or "__CUDACC__" in self._predefined:
            return False
        guess = walk.definition("__CUDACC__")
        if not isinstance(guess, Macro) or "__CUDACC__" in walk.macros:
            return False
        is_untranslated = self.translation in (Translation.NONE, Translation.OWN_HEADER)
        return is_untranslated and not self.is_pytorch

    @lazy
    def walk(self) -> Preprocessor:
        """The device pass, as far as it can be read: a compiler has limits of its own."""
        preprocessor = self._preprocessor(Deadline(), host=False)
        with suppress(UnanalysableError, RecursionError):
            self._read(preprocessor)
        return preprocessor

    def _preprocessor(
        self, deadline: Deadline, host: bool, arms: Arms = frozenset()
    ) -> Preprocessor:
        of_pass = guards.HOST_PASS_MACROS if host else guards.device_pass_macros(self.target)
        return Preprocessor(self._search, {**self._predefined, **of_pass}, deadline, arms)

    def _read(self, preprocessor: Preprocessor) -> None:
        files = self._project.includes
        for path in (*self._forced_includes, self.path):
            preprocessor.read(files.directives(path))

    @property
    def _forced_includes(self) -> Iterator[str]:
        includes = self._project.includes
        for name in self.stated.forced_includes:
            if found := includes.find("", name, True, self.stated.search_path):
                yield found

    @lazy
    def _predefined(self) -> dict[str, Definition]:
        given = {**dict.fromkeys(self._features(), "1"), **self.stated.macros}
        return guards.build_macros(self.rocm) | guards.definitions(given)

    def _features(self) -> Iterator[str]:
        """What a source has to offer is judged, even if only an option switches it on."""
        listing = None if self.exact else self._project.build_files.nearest(self.path)
        if listing and listing[0].amd and listing[0].amd.definable:
            with suppress(UnanalysableError):
                directives = self._project.includes.directives(self.path)
                yield from wrapping_features(directives, listing[0].amd.definable)

    # As a compiler must be told, to read the same

    @lazy
    def macros(self) -> Mapping[str, str | None]:
        """All that the project's build defines, and no macro of the compiler. None undefines."""
        if self.exact:
            return self.stated.macros
        widths = self._project.scripts.wave_size_macros(self.code)
        guessed = self._vendor_guards() | dict.fromkeys(widths, str(self.target.wavefront))
        is_unlisted = self.is_pytorch and not self._project.build_files.nearest(self.path)
        undefined = self._project.scripts.half_switches_undefined if is_unlisted else ()
        return {**guessed, **dict.fromkeys(undefined), **self.stated.macros}

    def _vendor_guards(self) -> dict[str, str]:
        """The guards that lead to the code which the scanner reads, such as USE_ROCM."""
        walk, values = self.walk, {SYNC_BUILTINS: "1"}
        known = dict(self._predefined)
        for inclusion in walk.inclusions.values():
            known = {**self._search.guards(inclusion.directives), **known}
        for name in sorted(walk.tested - walk.macros.keys()):
            from_compiler = name.startswith(("__", "HIP_VERSION")) and name != "__CUDACC__"
            macro = known.setdefault(name, guards.assumed(name))
            if isinstance(macro, Macro) and not from_compiler:
                values[name] = macro.body.code.strip()
        choices = (choice for each in walk.inclusions.values() for choice in each.choices)
        for branch in (choice.taken for choice in choices if choice.taken and choice.certain):
            words = branch.bare_test
            is_switch = len(words) == 1 and not words[0].startswith("__")
            if is_switch and known.get(words[0]) is Absent.UNKNOWN:
                values[words[0]] = "1"  # as `#ifdef WITH_CUDA` around a whole file
        return values

    @property
    def headers(self) -> list[str]:
        """The project's files that it includes in any branch, the nearest first."""
        return self._includes[0]

    @property
    def guessed_folders(self) -> list[str]:
        """To be searched last, so that a guess hides no header of the system or a stated folder."""
        return self._includes[1]

    @lazy
    def _includes(self) -> tuple[list[str], list[str]]:
        graph, stated = self._project.includes, self.stated.search_path
        order = list(dict.fromkeys([self.path, *self._forced_includes]))
        graph.load_with_headers(order)
        folders: dict[str, None] = {}
        seen = set(order)
        for includer in order:
            for name, quoted in graph.named_headers(includer):
                if not (spelled := graph.spelled(includer, name, quoted, stated)):
                    continue
                header, folder = graph.real(spelled), folder_for(spelled, name)
                is_beside = quoted and folder == (posixpath.dirname(includer) or ".")
                if folder and not is_beside and folder not in stated:
                    folders[folder] = None
                if header not in seen and len(seen) <= MAX_HEADERS:
                    seen.add(header)
                    order.append(header)
        return order[1:], list(folders)

    @lazy
    def code(self) -> str:
        """The source and its headers, without comments and strings."""
        texts = []
        for path in (self.path, *self.headers):
            with suppress(UnanalysableError):
                texts.append(self._project.includes.directives(path).file.masked)
        return "\n".join(texts)

    def arguments(self, root: Path) -> list[str]:
        """The flags for clang, with the tree lying at `root`. They name no source or target."""
        stated = self.stated
        words = [
            f"-U{n}" if value is None else f"-D{n}={value}" for n, value in self.macros.items()
        ]
        for flag, folders in (
            ("-I", stated.include_folders),
            ("-isystem", stated.system_folders),
            ("-idirafter", self.guessed_folders),
        ):
            for folder in folders:
                words += flag, os.path.normpath(root / folder)
        for name in stated.forced_includes:
            words += "-include", str(root / name) if os.path.lexists(root / name) else name
        return [*words, *stated.other]
