"""How the compiler is called for a `Compilation`, so that it sees what the real build sees."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from waveport.build import forwarding, missing, precompiling
from waveport.build.pytorch.hipify import Hipify, HipifyError
from waveport.build.pytorch.installation import Torch, find_torch
from waveport.build.toolchain import HipCompiler
from waveport.cache import digest, provide_folder
from waveport.lazy import lazy
from waveport.project.compilation import Compilation, Translation
from waveport.results import Missing
from waveport.vendors import hipnames
from waveport.vendors.headers import HIP_RUNTIME, PYTORCH_HEADERS
from waveport.vendors.macros import build_system_macros
from waveport.vendors.targets import Target


@dataclass(frozen=True)
class Invocation:
    """It holds nothing of the scanner's, so any thread may use it."""

    path: str
    target: Target
    top: Path
    folder: Path  # where the compiler runs
    headers: tuple[str, ...]  # the project's own
    flags: tuple[str, ...]
    precompiled: str | None
    toolkit_folders: tuple[str, ...] = ()  # flags for PyTorch's headers, or our forwarding ones
    forced: str | None = None  # included before the source
    hipify: Hipify | None = None
    forwards: bool = False  # CUDA's names come from our headers, which stand in for a translator


class Planner:
    def __init__(self, compiler: HipCompiler | None, cache: Path) -> None:
        self._compiler = compiler
        self._cache = cache
        self.used_torch: Torch | None = None

    def lacks(self, compilation: Compilation) -> list[Missing]:
        """What the includes alone show to be missing, with no call of the compiler."""
        names = list(_includes(compilation, certain=True))
        needs_torch = any(name.startswith(PYTORCH_HEADERS) for name in names)
        found = [missing.NO_TORCH] * (needs_torch and not self._torch)
        if self._compiler is None:
            return [missing.no_compiler(), *found]
        is_translated = compilation.translation in (Translation.HIPIFY, Translation.UNKNOWN)
        own = {os.path.basename(path) for path in compilation.headers}  # noqa: PTH119
        states_folders = any(map(os.path.isabs, compilation.stated.search_path))
        for name in names if is_translated and not states_folders else ():
            library = missing.absent_library(name, self._compiler)
            if library and library not in found and name.rpartition("/")[2] not in own:
                found.append(library)
        return found

    def attempts(
        self,
        compilation: Compilation,
        top: Path,
        folder: Path,
        moved: Callable[[str], str] = str,
        *,
        translation: Translation | None = None,
    ) -> tuple[Invocation, ...]:
        """One, or two where nothing says whether the source is given CUDA's names.

        `moved` maps each flag and path, for a copy of the project. Raises `HipifyError`.
        """
        names, translation = list(_includes(compilation)), translation or compilation.translation
        top_there, folder_there = Path(moved(str(top))), Path(moved(str(folder)))
        plain = Invocation(
            compilation.path,
            compilation.target,
            top_there,
            folder_there if folder_there.is_relative_to(top_there) else top_there,
            tuple(compilation.headers),
            ("-O3", *map(moved, self._project_flags(compilation, top))),
            precompiling.heaviest_header(compilation.walk, str),
        )
        if compilation.is_pytorch and self._torch:
            return (self._for_pytorch(plain, compilation, translation),)
        untranslated = _untranslated(plain, compilation)
        if translation in (Translation.NONE, Translation.OWN_HEADER):
            return (untranslated,)
        by_hipify = translation is Translation.HIPIFY
        forwarded = self.with_cuda_names(
            plain, forwarding.further_headers(names, by_hipify=by_hipify)
        )
        knows_hip = any("hip/hip_runtime" in name for name in names)
        return (forwarded, untranslated) if knows_hip and not by_hipify else (forwarded,)

    def with_cuda_names(self, plain: Invocation, further: Sequence[str] = ()) -> Invocation:
        """Through forwarding headers: those that every translator maps, and `further`."""
        common, flags = self._common_headers, plain.flags
        if further:
            folder = common.with_name(f"{common.name}-{digest(further)[:16]}")
            provide_folder(folder, lambda draft: forwarding.write_headers(draft, further))
            flags += "-idirafter", str(folder)
        return replace(
            plain,
            flags=flags,
            toolkit_folders=("-I", str(common)),
            forced=forwarding.RUNTIME,
            precompiled=None,
            forwards=True,
        )

    def _for_pytorch(
        self, plain: Invocation, compilation: Compilation, translation: Translation
    ) -> Invocation:
        hipify, self.used_torch = self._hipify, self._torch
        if isinstance(hipify, HipifyError):
            raise hipify
        flags = hipify.flags_around([*self._versions("ROCM_VERSION"), *plain.flags])
        plain = replace(plain, flags=tuple(flags), toolkit_folders=tuple(hipify.folders))
        is_translated_already = compilation.exact and translation is Translation.NONE
        if is_translated_already or translation is Translation.OWN_HEADER:
            return plain
        heaviest = precompiling.heaviest_header(compilation.walk, hipify.header)
        return replace(plain, forced=HIP_RUNTIME, precompiled=heaviest, hipify=hipify)

    def _project_flags(self, compilation: Compilation, top: Path) -> Iterator[str]:
        versions = self._versions(*(set(compilation.macros) - set(compilation.stated.macros)))
        names = tuple(flag.partition("=")[0] + "=" for flag in versions)
        yield from (flag for flag in compilation.arguments(top) if not flag.startswith(names))
        yield from versions
        if generated := compilation.generated_headers:
            folder = self._cache / f"generated-{digest(generated)[:16]}"
            provide_folder(folder, partial(write_headers, generated))
            yield from ("-idirafter", str(folder))
        # A folder that is searched last counts as the system's, where warnings are silenced.
        for guessed in compilation.guessed_folders:
            for header in compilation.headers:
                if not (name := os.path.relpath(header, guessed)).startswith(".."):
                    yield f"--no-system-header-prefix={name}"

    def _versions(self, *names: str) -> list[str]:
        """A test of ROCm's version must agree with the headers that are at hand."""
        release = self._compiler and self._compiler.release
        macros = build_system_macros(release) if release else {}
        return [f"-D{name}={value}" for name, value in macros.items() if name in names]

    @lazy
    def _common_headers(self) -> Path:
        makers = Path(forwarding.__file__), *Path(hipnames.__file__).parent.glob("h*.*")
        version = digest([path.read_bytes() for path in sorted(makers)])[:16]
        return provide_folder(self._cache / f"cuda-{version}", forwarding.write_common_headers)

    @lazy
    def _torch(self) -> Torch | None:
        return find_torch()

    @lazy
    def _hipify(self) -> Hipify | HipifyError:
        assert self._torch
        try:
            return Hipify.of(self._torch, self._cache)
        except HipifyError as error:
            return error


def _untranslated(plain: Invocation, compilation: Compilation) -> Invocation:
    """A guessed `__CUDACC__` stands for the `__HIPCC__` that a translator would make of it."""
    if "__CUDACC__" in compilation.stated.macros:
        return plain
    return replace(plain, flags=tuple(flag for flag in plain.flags if flag != "-D__CUDACC__=1"))


def write_headers(headers: dict[str, str], folder: Path) -> None:
    for name, text in headers.items():
        if not name.startswith("/") and ".." not in name.split("/"):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, "latin-1", "replace")


def _includes(compilation: Compilation, *, certain: bool = False) -> Iterator[str]:
    for inclusion in compilation.walk.inclusions.values():
        for include in inclusion.includes:
            around = inclusion.choices_around(include.span.start) if certain else ()
            if not certain or (inclusion.certain and all(choice.certain for choice in around)):
                yield include.name
