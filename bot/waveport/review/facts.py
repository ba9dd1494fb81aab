"""What the summary states about a change. Every fact comes from the scanner or the diff."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from waveport.cpp.outline import FunctionSpan
from waveport.findings import Severity
from waveport.review.additions import Additions
from waveport.review.loosened import Loosened, loosened_checks
from waveport.review.sides import ReviewSides
from waveport.vendors.libraries import LIBRARIES, Library, libraries_named_in, library_of_header

Difficulty = Literal["unknown", "none", "low", "medium", "high"]

_API = re.compile(
    r"\b(cuda[A-Z]\w+|cu[A-Z][a-z]\w+|(?:cublas|cudnn|cufft|curand|cusparse|cusolver|nccl)[A-Z]\w+"
    r"|atomic[A-Z]\w+|__(?:shfl|ballot|any|all|activemask|match|reduce|syncwarp)(?:_\w+)?)\s*\(",
    re.ASCII,
)
# Signs that data is split. An all-reduce or a shared handle also serves whole copies of it.
_SHARDING = re.compile(
    r"\b(?:nccl(?:AllGather|ReduceScatter)|(?:cuda|hip)Memcpy(?:3D)?Peer(?:Async)?"
    r"|(?:tensor|model|pipeline)_(?:parallel|split)\w*|tp_(?:size|rank)|num_shards|shard_(?:id|size))\b",
    re.ASCII,
)
_INTRICACIES = re.compile(
    r"\b(?:(__shfl|__ballot|__syncwarp|tiled_partition)|(__shared__|__syncthreads)"
    r"|(atomic[A-Z]|__threadfence)|(asm\b|__asm|wmma::|cutlass::))"
)


@dataclass(frozen=True)
class Mention:
    path: str
    line: int
    text: str


@dataclass(frozen=True)
class Facts:
    files: int
    lines_added: int
    lines_removed: int
    functions: tuple[tuple[str, FunctionSpan], ...]  # touched, with their files
    apis: tuple[str, ...]  # this and the next two: on the lines that the change wrote
    libraries: tuple[Library, ...]
    sharding: tuple[Mention, ...]
    complexity: int  # 1 to 10
    difficulty: Difficulty
    difficulty_reason: str
    new_ignores: tuple[Mention, ...]
    loosened: tuple[Loosened, ...]

    @property
    def kernels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(f.name for _, f in self.functions if f.kind == "kernel"))


def gather_facts(sides: ReviewSides, additions: Additions, config_path: str) -> Facts:
    sides.head.load(additions.changed)
    outlines = {path: o for path in additions.changed if (o := sides.head.outline(path))}
    written = [
        Mention(path, number, outline.view.line(number))
        for path, outline in outlines.items()
        for number in sorted(sides.diff_to(path).added)
    ]
    code = "\n".join(line.text for line in written)
    functions = tuple(
        (path, function)
        for path, outline in outlines.items()
        for function in outline.functions
        if sides.diff_to(path).touches(function.line, function.end_line)
    )
    included = (
        library_of_header(name)
        for path, outline in outlines.items()
        for name, line in outline.includes
        if line in sides.diff_to(path).added
    )
    used = {*libraries_named_in(code), *included}
    libraries = tuple(library for library in LIBRARIES if library in used)
    diffs = [*map(sides.diff_to, additions.changed), *map(sides.diff_from, additions.deleted)]
    added, removed = sum(len(d.added) for d in diffs), sum(len(d.removed) for d in diffs)
    on_device = sum(function.kind != "host" for _, function in functions)
    apis = tuple(dict.fromkeys(_API.findall(code)))
    renames = bool(libraries) or any(name.startswith(("cu", "nccl")) for name in apis)
    difficulty, reason = _difficulty(additions, renames)
    return Facts(
        files=len(diffs),
        lines_added=added,
        lines_removed=removed,
        functions=functions,
        apis=apis,
        libraries=libraries,
        sharding=_first_mentions(written),
        complexity=_complexity(added + removed, on_device, code),
        difficulty=difficulty,
        difficulty_reason=reason,
        new_ignores=_new_ignores(sides, additions),
        loosened=_loosened(sides, config_path),
    )


def _first_mentions(written: Iterable[Mention]) -> tuple[Mention, ...]:
    first: dict[str, Mention] = {}
    for line in written:
        for name in _SHARDING.findall(line.text):
            first.setdefault(name, Mention(line.path, line.line, name))
    return tuple(first.values())


def _complexity(lines: int, device_functions: int, code: str) -> int:
    size = sum(lines > step for step in (20, 100, 500))
    breadth = sum(device_functions > step for step in (1, 5))
    return 1 + size + breadth + len({match.lastindex for match in _INTRICACIES.finditer(code)})


def _difficulty(additions: Additions, renames: bool) -> tuple[Difficulty, str]:
    problems = [n.finding for n in additions.findings if n.finding.severity is not Severity.NOTE]
    by_hand = [finding for finding in problems if not finding.fix]
    if rewrites := [finding.rewrite for finding in by_hand if finding.rewrite]:
        return "high", "; ".join(dict.fromkeys(rewrites))
    if len(by_hand) == 1:
        return "medium", "1 finding has no ready fix"
    if by_hand:
        reason = f"{len(by_hand)} findings have no ready fix"
        return "high" if len(by_hand) > 5 else "medium", reason
    if problems:
        return "low", "every finding has a ready fix"
    if additions.skipped:
        return "unknown", "not every file could be analysed"
    if renames:
        return "low", "no finding, but CUDA's names need translating"
    return "none", "no finding, and no CUDA runtime or library call"


def _new_ignores(sides: ReviewSides, additions: Additions) -> tuple[Mention, ...]:
    """An ignore comment that only moved, or whose line was edited, is not new."""
    paths = additions.changed
    written = [
        Mention(path, line, text)
        for path in paths
        if (outline := sides.head.outline(path))
        for line, text in outline.ignores
        if line in sides.diff_to(path).added
    ]
    base_paths = (*map(sides.base_path, paths), *additions.deleted) if written else ()
    taken_out = Counter(
        text
        for path in filter(None, base_paths)
        if (outline := sides.base.outline(path))
        for line, text in outline.ignores
        if line in sides.diff_from(path).removed
    )
    new = []
    for mention in written:
        taken_out[mention.text] -= 1
        if taken_out[mention.text] < 0:
            new.append(mention)
    return tuple(new)


def _loosened(sides: ReviewSides, config_path: str) -> tuple[Loosened, ...]:
    if not any(config_path in (file.base_path, file.head_path) for file in sides.change.files):
        return ()
    base, head = (
        side.content(config_path) if config_path in side.tree.paths() else b""
        for side in (sides.base, sides.head)
    )
    return loosened_checks(base, head)
