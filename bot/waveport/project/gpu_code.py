"""Which files hold GPU code, whatever their suffix."""

import re
from collections.abc import Collection, Iterator

from waveport.cpp.limits import MAX_HEADERS
from waveport.cpp.text import without_comments
from waveport.project.files import GPU_SUFFIXES, is_source
from waveport.project.includes import IncludeGraph

# Looking for these first is many times faster than the expression below.
_HINTS = (
    *(b"nccl", b"__device__", b"__global__", b"threadIdx", b"<<<", b"mma.h"),
    *(b"WARP", b"arpSize", b"arp_size", b"arpsize", b"DEVICE", b"KOKKOS_", b"nvml", b"cooperat"),
)
_HINTS_AT_NAMES = (
    re.compile(rb"cu(?:[A-Z]|da|b/|blas|tlass/|te/|dnn|fft|rand|sparse|solver)"),
    re.compile(rb"hip[A-Z/]"),
)
_GPU_CODE = re.compile(
    r"""__device__ | __global__ | threadIdx | <<<[^<\n].{0,300}>>> | \bwarpSize\b
    | (?:WARP_?SIZE|[wW]arp_?[sS]ize)[ \t=]{1,20}32\b
    | \#[ \t]*include[ \t]*["<]
      (?:cuda|hip/|mma\.h|cub/|cutlass/|cute/|cublas|cudnn|nvml|cooperat|nccl\.h)
    | \b(?:cuda|hip|nccl|cublas|cudnn|cufft|curand|cusparse|cusolver)[A-Z]\w*+[ \t]*\(
    | \bcu(?:Init|(?:Mem|Ctx|Launch|Module|Stream|Event|Device|Pointer)[A-Za-z]\w*+)[ \t]*\(
    # The marks of device code in frameworks that the project may not hold.
    | _(?:GPU|HOST)_DEVICE\b | \bKOKKOS_(?:\w*LAMBDA|\w*FUNCTION)\b | \bRAJA_DEVICE\b""",
    re.VERBOSE,
)
_DEVICE_WORDS = frozenset({"__device__", "__global__"})
_MOST_MACROS_DEEP = 4


def _has_gpu_code(content: bytes) -> bool:
    has_name = any(pattern.search(content) for pattern in _HINTS_AT_NAMES)
    has_hint = has_name or any(hint in content for hint in _HINTS)
    text = content.decode("latin-1") if has_hint else ""
    return bool(_GPU_CODE.search(text) and _GPU_CODE.search(without_comments(text)))


def _may_spell(content: bytes, names: Collection[str]) -> bool:
    return any(name.encode() in content for name in names)


class GpuCode:
    def __init__(self, graph: IncludeGraph) -> None:
        self._graph = graph
        self._holds: dict[str, bool] = {}
        self._is_included: dict[str, bool] = {}

    def among(self, paths: Collection[str]) -> list[str]:
        """Those with device code or runtime calls, and the headers that such files include."""
        self._read(paths)
        return [
            p
            for p in paths
            if self._holds[p] or (not is_source(p) and self._is_included_by_some(p))
        ]

    def holding(self, paths: Collection[str]) -> list[str]:
        self._read(paths)
        return [path for path in paths if self._holds[path]]

    def _read(self, paths: Collection[str]) -> None:
        fresh = [path for path in paths if path not in self._holds]
        self._graph.load(path for path in fresh if not path.lower().endswith(GPU_SUFFIXES))
        self._holds |= {path: self._holds_plainly(path) for path in fresh}
        others = [path for path in fresh if not self._holds[path]]
        if others and (marks := self._device_macros(others)):
            for path in others:
                may_hold = _may_spell(self._graph.content_or_empty(path), marks)
                self._holds[path] = may_hold and not marks.isdisjoint(self._graph.words(path))

    def _holds_plainly(self, path: str) -> bool:
        if path.lower().endswith(GPU_SUFFIXES):
            return True
        content, known = self._graph.content_or_empty(path), self._graph.parsed.has_gpu_code
        if content not in known:
            known[content] = _has_gpu_code(content.replace(b"\0", b""))
        if known[content]:
            return True
        names = (name for name, _ in self._graph.named_headers(path))
        return any(name.lower().endswith(GPU_SUFFIXES) for name in names)

    def _device_macros(self, paths: Collection[str]) -> set[str]:
        """The project's own spellings of `__device__`, in the headers that these files reach."""
        contents = {
            p: self._graph.content_or_empty(p) for p in self._graph.reached_by(paths, MAX_HEADERS)
        }
        marks, new = set(_DEVICE_WORDS), set(_DEVICE_WORDS)
        for _ in range(_MOST_MACROS_DEEP):
            homes = (
                p for p, text in contents.items() if b"define" in text and _may_spell(text, new)
            )
            macros = (macro for path in homes for macro in self._graph.macros(path))
            new = {macro.name for macro in macros if not macro.words.isdisjoint(new)} - marks
            marks |= new
        return {name for name in marks if name.isupper()}

    def _is_included_by_some(self, header: str) -> bool:
        if header not in self._is_included:
            seen = {header}
            self._is_included[header] = any(self._levels_above(header, seen))
            if not self._is_included[header]:
                self._is_included |= dict.fromkeys(seen, False)
        return self._is_included[header]

    def _levels_above(self, header: str, seen: set[str]) -> Iterator[bool]:
        """For each level of includers, whether it has GPU code or some includes it."""
        level = [header]
        while level:
            above = {each for path in level for each in self._graph.direct_includers(path)}
            level = sorted(
                p
                for p in above - seen
                if self._is_included.get(p) is not False or self._holds.get(p)
            )
            seen.update(level)
            yield any(self._is_included.get(p) or p.lower().endswith(GPU_SUFFIXES) for p in level)
            self._read(level)
            yield any(self._holds[path] for path in level)
