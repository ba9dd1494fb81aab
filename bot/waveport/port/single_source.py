"""One source for both vendors. Macros in one header do most of it, and guarded edits the rest."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from waveport.cpp.directives import Include
from waveport.port import compat_header, headers, ptx, warp_size
from waveport.port.code import Code
from waveport.port.compat_header import Needs
from waveport.port.guarding import guarded
from waveport.port.headers import FLOAT_HEADERS, float_header
from waveport.port.includes import GPU_HEADERS, Includes, replacements
from waveport.port.pieces import is_supplied
from waveport.port.result import Style
from waveport.port.rewrites import Alias, Rewrite, compatible
from waveport.port.stand_ins import STAND_INS
from waveport.port.surroundings import BUILD_WIDTH
from waveport.port.translation import Translation
from waveport.vendors.headers import PYTORCH_HEADERS, include_guards
from waveport.vendors.hipnames import hip_name
from waveport.vendors.vocabulary import COLLECTIVES

_READS_WARP_SIZE = (*PYTORCH_HEADERS, "cub/", "hipcub/", "thrust/", "rocprim/", "curand", "hiprand")
# Before ROCm 7, hipBLAS takes cuBLAS's types only when asked.
_BLAS_SWITCHES = {Alias("HIPBLAS_V2", ""), Alias("HIPBLAS_USE_HIP_HALF", "")}


class SingleSource:
    def __init__(
        self,
        translation: Translation,
        paths: Collection[str],
        header: str | None,
        missed: Collection[str],
    ) -> None:
        """`paths` may be edited. `missed` has the names that a compiler did not find."""
        self._translation = translation
        self._codes = translation.codes
        self._needs = Needs()
        self._users: set[str] = set()
        self._wanted = {path: compatible(translation.wanted(path)).get(path, []) for path in paths}
        self._is_private = header is None or all(
            path in self._codes for path in translation.project.includes.includers([header])
        )
        self._takes_lane_aliases = translation.is_all_in_warps and self._is_private
        self._takes_warp_size = self._takes_lane_aliases and self._is_warp_size_free()
        self._edits = {path: list(self._without_aliases(path)) for path in paths}
        self._replaced = {path: self._replacements(path, missed) for path in paths}
        self._add_implied(missed)
        if header is None or compat_header.is_ours(translation.project, header):
            self._set_switches()

    @property
    def users(self) -> list[str]:
        """The files that cannot do without the header."""
        translated = self._translation.translated
        sources = {p for p in self._wanted if p in translated and p.lower().endswith(".cu")}
        return sorted(self._users | sources | {p for p, found in self._replaced.items() if found})

    def rewrites(self, header: Code | None) -> dict[str, list[Rewrite]]:
        """By path. With no header, only those that need none."""
        found = {path: guarded(self._codes[path], self._edits[path]) for path in self._edits}
        if header:
            translation = self._translation
            guards = translation.tested_guards
            includes = Includes(self._codes, header.path, self._replaced, self._users, guards)
            included = {own for code in self._codes.values() for own in code.includes.values()}
            for path, rewrites in found.items():
                is_root = path not in included or path.lower().endswith(".cu")
                after_includes = path not in translation.translated
                code = self._codes[path]
                rewrites[:0] = includes.rewrites(
                    code, is_root=is_root, after_includes=after_includes
                )
            found.setdefault(header.path, []).extend(compat_header.extended(header, self._needs))
        return compatible(rewrite for rewrites in found.values() for rewrite in rewrites)

    def _without_aliases(self, path: str) -> Iterator[Rewrite]:
        """The rewrites that no macro can stand in for. The others become needs of the header."""
        for rewrite in self._wanted[path]:
            if rewrite.alias and self._takes(rewrite.alias):
                self._needs.aliases.add(rewrite.alias)
                self._users.add(path)
                continue
            if rewrite.what == ptx.WHAT:
                text = rewrite.edits[0].text
                self._needs.gpu_includes |= {h for word, h in ptx.HEADERS.items() if word in text}
            if is_supplied(rewrite.needs):
                self._needs.support.add(rewrite.needs)
                self._users.add(path)
            yield replace(rewrite, what=rewrite.what or "calls that HIP spells otherwise")

    def _takes(self, alias: Alias) -> bool:
        if alias == warp_size.WARP_SIZE:
            return self._takes_warp_size
        return self._takes_lane_aliases or alias.name not in COLLECTIVES

    def _is_warp_size_free(self) -> bool:
        """A macro would also reach a member or a variable of that name, and ROCm's libraries."""
        if any(name.startswith(_READS_WARP_SIZE) for name in self._included):
            return False
        for path, code in self._codes.items():
            edits = [edit for rewrite in self._wanted.get(path, ()) for edit in rewrite.edits]
            for _, use in code.spellings({"warpSize"}):
                if not any(edit.start <= use.start < edit.end for edit in edits):
                    return False
        return True

    @property
    def _included(self) -> set[str]:
        return {include.name for code in self._codes.values() for include in code.includes}

    def _replacements(self, path: str, missed: Collection[str]) -> Mapping[Include, str]:
        translation = self._translation
        if translation.style is Style.FIXES_WITH_HEADER:
            return {}
        keeps_libcudacxx = translation.around[path].keeps_libcudacxx
        is_hipified = path not in translation.translated
        return replacements(self._codes[path], keeps_libcudacxx, missed, is_hipified=is_hipified)

    def _brought_by_cublas(self) -> set[str]:
        """Its header includes those of the 16-bit floats, and hipBLAS's does not."""
        words = set[str]().union(*(code.words for code in self._codes.values()))
        return {header for header, names in FLOAT_HEADERS.items() if not words.isdisjoint(names)}

    def _set_switches(self) -> None:
        """The port has read the project's AMD branches, so an AMD build must take them."""
        for path in self._translation.translated.intersection(self._wanted):
            for name in self._translation.unset_switches(path).keys() - {BUILD_WIDTH}:
                self._needs.aliases.add(Alias(name, "1"))
                self._users.add(path)

    def _add_implied(self, missed: Collection[str]) -> None:
        translation, needs = self._translation, self._needs
        counterparts = {
            new for code in self._codes.values() for new in headers.new_names(code, True).values()
        }
        needs.gpu_includes |= counterparts.intersection(GPU_HEADERS)
        renames_lanes = any(alias.name in COLLECTIVES for alias in needs.aliases)
        if renames_lanes and any(name.startswith(_READS_WARP_SIZE) for name in self._included):
            needs.gpu_includes.add("hip/hip_bf16.h")  # they include it, and it shuffles
        for path in translation.translated:
            needs.gpu_includes.update(headers.implied(self._codes[path]))
        if translation.translated:
            needs.aliases |= {
                Alias(name, "") for name in include_guards(()) & translation.tested_guards
            }
            if any("hipblas" in name for name in counterparts):
                needs.aliases |= _BLAS_SWITCHES
                needs.gpu_includes |= self._brought_by_cublas()
        for name in missed:
            if header := float_header(name):  # one of CUDA's headers brought it along
                needs.gpu_includes.add(header)
                self._add_users_of(*FLOAT_HEADERS[header])
            if name in ("min", "max"):
                needs.support.add("MIN_MAX")
            elif name == headers.CUB.name:  # PyTorch's translator knows only some of its classes
                needs.aliases.add(headers.CUB)
                self._add_users_of(name)
            elif (new := hip_name(name) or STAND_INS.get(name)) is not None:
                needs.aliases.add(Alias(name, new))
                self._add_users_of(name)

    def _add_users_of(self, *names: str) -> None:
        self._users |= {p for p in self._wanted if not self._codes[p].words.isdisjoint(names)}
