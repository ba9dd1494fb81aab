"""In a single source, AMD's side includes the compatibility header in place of CUDA's."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping

from waveport.cpp.directives import Include, Node
from waveport.cpp.text import Range
from waveport.port import headers
from waveport.port.code import Code, reached
from waveport.port.guarding import for_amd, two_sided, whole_lines
from waveport.port.rewrites import Rewrite
from waveport.port.support import file_guard, inserted, opening
from waveport.vendors.headers import HIP_RUNTIME
from waveport.vendors.hipnames import hip_header
from waveport.vendors.libraries import library_of_header

# The compatibility header includes these itself, before it renames anything that they use.
GPU_HEADERS = ("hip/hip_fp16.h", "hip/hip_bf16.h", "hip/hip_fp8.h", "hip/hip_cooperative_groups.h")

_IN_THE_RUNTIME = re.compile(r"hip/(hip_runtime(_api)?|\w+_types|channel_descriptor)\.h")
_CUDAS_WORD = re.compile(
    r"__(?:global|device|host|shared|constant)__|dim3|(?:u?(?:char|short|int)|float|double)[234]"
)


class Includes:
    def __init__(
        self,
        codes: Mapping[str, Code],
        header: str,
        replaced: Mapping[str, Mapping[Include, str]],
        users: Collection[str],
        tested_guards: Collection[str],
    ) -> None:
        """`replaced` has, by file, what AMD includes in place of each. `users` need the header."""
        self._codes = codes
        self._header = header
        self._replaced = replaced
        self._users = users
        self._tested_guards = tested_guards
        self._in_time: dict[str, bool] = {header: True}

    def rewrites(self, code: Code, *, is_root: bool, after_includes: bool) -> Iterator[Rewrite]:
        """With `after_includes`, a file that needs the header reads it after its other ones."""
        name = posixpath.relpath(f"/{self._header}", posixpath.dirname(f"/{code.path}"))
        line = f'#include "{name}"\n'
        provided_from = min(self._providers(code), default=len(code.text) + 1)
        if code.path == self._header:
            provided_from = 0
        elif after_includes:
            if code.path in self._users and provided_from > len(code.text):
                start, includes = opening(code, len(code.text))
                offset = whole_lines(code, *includes[-1].span[1:])[1] if includes else start
                yield self._insertion(code, offset, line)
            provided_from = 0
        elif is_root and self._relies_on_nvcc(code) and not self._has_it_in_time(code):
            provided_from = opening(code, len(code.text))[0]
            yield self._insertion(code, provided_from, line)
        for lines, includes in self._runs(code):
            follower = self._follower(code, includes[-1])
            brought = self._replaced.get(follower, {}) if follower else {}
            certain = {brought[i] for i in brought if i in _top_level(self._codes[follower or ""])}
            amd = [] if provided_from <= lines[0] or follower else [line]
            own = (i for i in includes if self._replaced[code.path][i] not in certain)
            amd += dict.fromkeys(self._counterpart(code, include) for include in own)
            if includes[0] in _top_level(code):
                provided_from = min(provided_from, lines[0])
            yield Rewrite("headers", (two_sided(code, lines, "".join(amd)),))

    def _follower(self, code: Code, include: Include) -> str | None:
        """The project's next header, if it comes before any code and brings ours along."""
        early = opening(code, len(code.text))[1]
        later = early[early.index(include) :] if include in early else []
        own = next(filter(None, map(code.includes.get, later)), None)
        return own if own and self._has_it_in_time(self._codes[own]) else None

    def _insertion(self, code: Code, offset: int, line: str) -> Rewrite:
        text = line if code.is_amd_only(offset) else for_amd(code, line)
        return Rewrite("headers", (inserted(code, offset, text),))

    def _counterpart(self, code: Code, include: Include) -> str:
        new = self._replaced[code.path][include]
        is_in_header = _IN_THE_RUNTIME.fullmatch(new) or (
            new in GPU_HEADERS and code.needs_gpu_compiler
        )
        line = f"#include <{new}>\n" if new and not is_in_header else ""
        return line + (
            "" if new == HIP_RUNTIME else headers.guards_after(include, self._tested_guards)
        )

    def _runs(self, code: Code) -> list[tuple[Range, list[Include]]]:
        """CUDA's includes, those on neighbouring lines together."""
        runs: list[tuple[Range, list[Include]]] = []
        for include in self._replaced.get(code.path, ()):
            start, end = whole_lines(code, *include.span[1:])
            if runs and not code.file.masked[runs[-1][0][1] : start].strip():
                (start, _), earlier = runs.pop()
                runs.append(((start, end), [*earlier, include]))
            else:
                runs.append(((start, end), [include]))
        return runs

    def _providers(self, code: Code) -> Iterator[int]:
        """The offsets after which the header has certainly been read."""
        for include, own in code.includes.items():
            is_certain = include in _top_level(code) or own == self._header
            if own and is_certain and self._provides(own, set()):
                yield include.span.end

    def _provides(self, path: str, seen: set[str]) -> bool:
        if path == self._header or path in seen:
            return path == self._header
        seen.add(path)
        code = self._codes[path]
        top = _top_level(code)
        if any(include in top for include in self._replaced.get(path, ())):
            return True
        certain = (own for i, own in code.includes.items() if i in top or own == self._header)
        return any(own and self._provides(own, seen) for own in certain)

    def _has_it_in_time(self, code: Code) -> bool:
        """nvcc reads its runtime first, unasked. The header must come before any use."""
        if code.path not in self._in_time:
            self._in_time[code.path] = False  # a file may include itself
            self._in_time[code.path] = self._opens_with_it(code)
        return self._in_time[code.path]

    def _opens_with_it(self, code: Code) -> bool:
        early = opening(code, len(code.text))[1]
        for include, own in code.includes.items():
            if own == self._header:
                return True
            is_early = include in early
            if is_early and include in self._replaced.get(code.path, ()):
                return True
            if own and (is_early or code.is_amd_only(include.span.start)):
                if self._has_it_in_time(self._codes[own]):
                    return True
                if self._uses_cuda(self._codes[own]):
                    return False
        return False

    def _relies_on_nvcc(self, code: Code) -> bool:
        """A file that asks for nvcc may hold its kernels in headers."""
        parts = reached(self._codes, code.path) if "__CUDACC__" in code.tested else [code]
        return any(map(self._uses_cuda, parts))

    def _uses_cuda(self, code: Code) -> bool:
        is_cuda = code.path.lower().endswith(".cu")
        return is_cuda or code.path in self._users or any(map(_CUDAS_WORD.fullmatch, code.words))


def _top_level(code: Code) -> list[Node]:
    guard = file_guard(code)
    return guard.branches[0].nodes if guard else code.directives.nodes


def replacements(
    code: Code, keeps_libcudacxx: bool, missed: Collection[str], *, is_hipified: bool
) -> dict[Include, str]:
    """What AMD's side includes in place of each of CUDA's headers. It may be nothing.

    `missed` has those that the compiler did not find, as the build's translator passes them by.
    """
    counterparts = headers.new_names(code, keeps_libcudacxx)
    found = {}
    for include, own in code.includes.items():
        library = library_of_header(include.name)
        is_cub = library is not None and library.name == "CUB"
        is_left = is_hipified and include.name not in missed
        if own or (is_left and (is_cub or hip_header(include.name))):
            continue
        if include.name.rpartition("/")[2].startswith("nvToolsExt"):
            found[include] = ""
        elif include in counterparts:
            found[include] = counterparts[include]
    return found
