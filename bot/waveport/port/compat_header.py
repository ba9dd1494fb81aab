"""The one header that gives CUDA's names a meaning on AMD: the project's own, or a new one."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from waveport.cpp.directives import Conditional, Node
from waveport.cpp.macros import Macro
from waveport.port.code import GUARD_PREFIX, Code, reached
from waveport.port.guarding import whole_lines
from waveport.port.pieces import Definition, definitions_for, is_supplied
from waveport.port.rewrites import Alias, Rewrite
from waveport.port.support import inserted
from waveport.project.files import SOURCE_SUFFIXES, is_header
from waveport.project.project import Project, is_excluded
from waveport.vendors.headers import HIP_RUNTIME
from waveport.vendors.hipnames import hip_name

NAME = "hip_compat.h"
_MARK = "`waveport port --single-source` adds"
EMPTY = f"""\
// What the CUDA sources need to build for AMD GPUs. NVIDIA's build never reads this file.
// {_MARK} what new code needs, and keeps your edits.
#pragma once
#include <{HIP_RUNTIME}>
#pragma GCC diagnostic ignored "-Wunused-result"  // hipError_t is [[nodiscard]]
#ifdef __clang__  // nvcc accepts these
#pragma clang diagnostic ignored "-Wc++11-narrowing"
#pragma clang diagnostic ignored "-Wregister"
#pragma clang diagnostic ignored "-Wunused-value"
#endif
"""

_LIKELY_PATH = re.compile(r"(?i)(?:hip|rocm|amd|compat|portab|gpu|vendor|cuda)[^/]*(?:/[^/]+)?$")
_APART = re.compile(r"(?i)(?:example|sample|test|dep|extern(?:al)?)s?|vendor|(?:third|3rd).?party")
_MOST_TRIED = 200


@dataclass
class Needs:
    aliases: set[Alias] = field(default_factory=set)
    support: set[str] = field(default_factory=set)
    gpu_includes: set[str] = field(default_factory=set)  # must be read before any alias is set


def existing(project: Project, paths: Collection[str]) -> str | None:
    """A header that maps CUDA's names to HIP's: one that these files reach, else a near one."""
    reachable = set(project.includes.reached_by(paths))
    others = sorted(
        p for p in project.tree.paths() if p not in reachable and _LIKELY_PATH.search(p)
    )
    others = [path for path in others if not _is_anothers(project, path, paths)]
    others.sort(
        key=lambda p: -max(len(posixpath.commonprefix([p, each])) for each in list(paths)[:20])
    )
    for group in (sorted(reachable), others):
        headers = [
            path
            for path in group
            if is_header(path)
            if not is_excluded(path, project.policy.exclude)
        ]
        headers = headers if group is not others else headers[:_MOST_TRIED]
        project.files.load(headers)
        mapped = {path: project.files.mapped_to_hip(path) for path in headers}
        counts = {path: sum(name[:4] == "cuda" for name in mapped[path]) for path in headers}
        ours = [path for path in headers if is_ours(project, path)]
        theirs = [path for path in headers if counts[path] >= 2]
        if ours or theirs:
            return ours[0] if ours else max(theirs, key=counts.__getitem__)
    return None


def _is_anothers(project: Project, header: str, paths: Collection[str]) -> bool:
    """Whether it belongs to an example, to vendored code or to a build that has none of `paths`."""
    folder, present = header, project.tree.paths()
    while folder := posixpath.dirname(folder):
        if any(path.startswith(f"{folder}/") for path in paths):
            break
        has_build = any(f"{folder}/{name}" in present for name in ("Makefile", "setup.py"))
        if has_build or _APART.fullmatch(posixpath.basename(folder)):
            return True
    return False


def is_ours(project: Project, header: str) -> bool:
    return _MARK.encode() in project.files.content_or_empty(header)


def new_path(project: Project, codes: Mapping[str, Code], users: Sequence[str]) -> str:
    """Beside the header that most sources share, or else in the folder that holds them all."""
    sources = [user for user in users if user.lower().endswith(SOURCE_SUFFIXES)] or users
    depth = min(path.count("/") for path in sources)
    main = [path for path in sources if path.count("/") == depth]  # not the examples below them
    headers = ({posixpath.dirname(code.path) for code in reached(codes, p)[1:]} for p in main)
    shared = Counter(folder for folders in headers for folder in sorted(folders))
    folder = posixpath.commonpath([posixpath.dirname(f"/{path}") for path in users]).lstrip("/")
    if shared and 2 * (commonest := shared.most_common(1)[0])[1] > len(main):
        folder = folder if commonest[0].startswith("..") else commonest[0]
    path, present = posixpath.join(folder, NAME), project.tree.paths()
    while path in present or posixpath.basename(path) in project.includes.by_name:
        path = path.replace(".h", "_port.h") if path.endswith(NAME) else path[:-2] + "_.h"
    return path


def extended(header: Code, needs: Needs) -> Iterator[Rewrite]:
    """Adds what the header lacks. Nothing that it holds is changed."""
    defined = {macro.name for macro in header.macros}
    aliases = sorted(alias for alias in needs.aliases if alias.name and alias.name not in defined)
    wanted = needs.support | {alias.body for alias in needs.aliases if is_supplied(alias.body)}
    definitions = [each for each in definitions_for(wanted) if not _holds(header, each)]
    for_gpu = [alias for alias in aliases if _is_for_gpu(alias)]
    names = [alias for alias in aliases if alias not in for_gpu]
    includes = [f"#include <{name}>" for name in sorted(needs.gpu_includes)]
    includes += [each.text for each in definitions if each.text.startswith("#include")]
    includes = [line for line in dict.fromkeys(includes) if line not in header.file.text]
    functions = [each for each in definitions if not each.text.startswith("#include")]

    mappings = _mappings(header, header.directives.nodes)
    end = len(header.file.text)
    if mappings and _MARK not in header.file.text:
        end = _lines(header, mappings[-1])[1]
    texts: dict[int, str] = {}

    def insert(offset: int, text: str) -> None:
        texts[offset] = texts.get(offset, "") + text

    if includes:
        runtime = [i for i in header.includes if i.name == HIP_RUNTIME and i.span.start < end]
        start = _lines(header, mappings[0])[0] if mappings else end
        offset = whole_lines(header, *runtime[0].span[1:])[1] if runtime else start
        insert(offset, _for_gpu_compiler(includes))
    if names and not mappings:
        insert(end, "\n")
    for alias in names:
        insert(_place_of(header, alias, mappings, end), _spelled(alias, header, mappings))
    if functions or for_gpu:
        insert(end, "\n" + _support(functions, for_gpu))
    edits = tuple(inserted(header, offset, text) for offset, text in sorted(texts.items()))
    if edits:
        yield from (Rewrite("names", edits, alias=alias) for alias in names + for_gpu)
        yield from (Rewrite("functions that HIP lacks", edits, each.text) for each in functions)
        yield from (Rewrite("headers", edits, line) for line in includes)


def _holds(header: Code, definition: Definition) -> bool:
    if definition.names:
        return header.file_words.issuperset(definition.names)
    first = next(line for line in definition.text.split("\n") if not line.startswith("//"))
    lines = definition.text.split("\n")
    return (lines[1] if first.startswith("namespace") and lines[1:] else first) in header.file.text


def _is_for_gpu(alias: Alias) -> bool:
    """Whether it must follow the support, and is of no use to a host compiler."""
    supplied = definitions_for({alias.body}) if is_supplied(alias.body) else []
    return alias.name == "warpSize" or any(map(_needs_gpu_compiler, supplied))


def _needs_gpu_compiler(definition: Definition) -> bool:
    return definition.piece not in ("NO_MARKS", "CUDA_STD", "CUDA_VERSION", "CUDART_VERSION")


def _support(functions: Sequence[Definition], aliases: Sequence[Alias]) -> str:
    """The guard tells a later port that these are not its to translate."""
    plain = [each.text for each in functions if not _needs_gpu_compiler(each)]
    lines = [each.text for each in functions if _needs_gpu_compiler(each)]
    if lines:
        names = [name for each in functions for name in each.names or [each.piece]]
        guard = GUARD_PREFIX + min(names, key=lambda name: "warp32" not in name).upper()
        lines = [f"#ifndef {guard}", f"#define {guard}", *lines, "#endif"]
    lines += (f"#define {alias.name} {alias.body}".rstrip() for alias in aliases)
    for_hosts = "".join(f"{line}\n" for line in plain)
    if not all(text.startswith("enum") for text in plain):
        for_hosts = f"#ifdef __cplusplus\n{for_hosts}#endif\n"
    return for_hosts + _for_gpu_compiler(lines)


def _for_gpu_compiler(lines: Sequence[str]) -> str:
    return "\n".join(["#ifdef __HIPCC__", *lines, "#endif\n"]) if lines else ""


def _mappings(header: Code, nodes: Sequence[Node]) -> list[Macro]:
    """The longest list of macros, in one branch, that give CUDA's names their HIP meaning."""
    lists = [[n for n in nodes if isinstance(n, Macro) and hip_name(n.name) and n in header.macros]]
    for node in nodes:
        if isinstance(node, Conditional):
            lists += (_mappings(header, branch.nodes) for branch in node.branches)
    return max(lists, key=len)


def _lines(header: Code, macro: Macro) -> tuple[int, int]:
    return whole_lines(header, macro.body.start, macro.body.end)


def _place_of(header: Code, alias: Alias, mappings: Sequence[Macro], end: int) -> int:
    """In order, if the list is."""
    for key in (str, str.lower):
        names = [key(macro.name) for macro in mappings]
        later = [macro for macro in mappings if key(macro.name) > key(alias.name)]
        if later and names == sorted(names):
            return _lines(header, later[0])[0]
    return _lines(header, mappings[-1])[1] if mappings else end


def _spelled(alias: Alias, header: Code, mappings: Sequence[Macro]) -> str:
    """With the list's own indentation, and in its column if it has one."""
    lines = [header.file.text[slice(*_lines(header, macro))] for macro in mappings]
    shapes = list(filter(None, (re.match(r"(\s*#\s*define\s+)\w+\s+", line) for line in lines)))
    start = shapes[-1][1] if shapes else "#define "
    columns = Counter(shape.end() for shape in shapes if shape[0].endswith("  "))
    column = columns.most_common(1)[0][0] if 2 * columns.total() > len(shapes) else 0
    return f"{f'{start}{alias.name} '.ljust(column)}{alias.body}".rstrip() + "\n"
