"""CUDA's names in a build that runs no translator, and the project's own header that maps them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from waveport.analysis.names import all_includes, is_variable, line_of
from waveport.analysis.switches import platform_headers_with, sees_everything
from waveport.analysis.unit import Unit
from waveport.cpp.macros import Macro
from waveport.cpp.text import Span
from waveport.findings import Edit
from waveport.project.built import Answer
from waveport.project.compilation import Translation
from waveport.project.files import SOURCE_SUFFIXES
from waveport.vendors.hipnames import hip_name, is_cuda_name

_FEW_NAMES = 5  # so many may be patched up beside a translator


@dataclass(frozen=True)
class CompatibilityHeader:
    """The project's own header that gives CUDA's names HIP's meaning."""

    path: str
    size: int  # how many names it maps
    macros: tuple[Macro, ...]  # those of its mappings that are a plain `#define`, in order

    def with_mapping(self, cuda: str, hip: str) -> Edit | None:
        """A line among its neighbours, and so in the branch that only AMD takes."""
        earlier = [macro for macro in self.macros if macro.name < cuda] or self.macros[:1]
        if not earlier:
            return None
        neighbour = max(earlier, key=lambda macro: macro.name)
        file, start, end = line_of(neighbour.name_span)
        line = file.text[start : end + 1]
        if not line.endswith("\n") or "/*" in line or line.rstrip().endswith("\\"):
            return None
        lead = file.masked[start : neighbour.name_span.start]
        ending = "\r\n" if line.endswith("\r\n") else "\n"
        at = end + 1 if neighbour.name < cuda else start
        return Edit(file.path, at, at, f"{lead}{cuda} {hip}{ending}")


def compatibility_header(unit: Unit) -> CompatibilityHeader | None:
    """Of those that the file reaches, the one that maps the most."""
    symbols = unit.symbols
    homes: Counter[str] = Counter()
    macros: list[Macro] = []
    for name in filter(hip_name, [name for name in symbols.names if name.startswith("cu")]):
        if macro := symbols.macros.get(name):
            homes[macro.name_span.file.path] += 1
            if macro.parameters is None and symbols.renamed(name).startswith("hip"):
                macros.append(macro)
        else:
            homes.update({each.name_span.file.path for each in symbols.named(name)})
    if not homes:
        return None
    path = max(sorted(homes), key=homes.__getitem__)
    own = [macro for macro in macros if macro.name_span.file.path == path]
    return CompatibilityHeader(path, homes[path], _least_guarded(unit, own))


def neutral_header(unit: Unit) -> tuple[str, CompatibilityHeader] | None:
    """One that serves both vendors under a prefix of its own, as in `gpuMalloc`, and the prefix."""
    mappings: dict[tuple[str, str], list[Macro]] = defaultdict(list)
    for name, macro in unit.symbols.macros.items():
        hip = unit.symbols.renamed(name) if "hip" in macro.text else ""
        if hip.startswith("hip") and len(hip) > 3 and name.endswith(hip[3:]):
            mappings[name.removesuffix(hip[3:]), macro.name_span.file.path].append(macro)
    for (prefix, path), macros in sorted(mappings.items(), key=lambda item: -len(item[1])):
        if prefix not in ("", "cu", "cuda", "hip") and len(macros) > _FEW_NAMES and path:
            return prefix, CompatibilityHeader(path, len(macros), _least_guarded(unit, macros))
    return None


def _least_guarded(unit: Unit, macros: list[Macro]) -> tuple[Macro, ...]:
    """A mapping under a further test, as for the release, is no neighbour for a new one."""
    inclusions = unit.symbols.preprocessor.inclusions
    places = ((macro, macro.name_span) for macro in macros)
    depths = {m: len(inclusions[at.file.path].choices_around(at.start)) for m, at in places}
    least = min(depths.values(), default=0)
    return tuple(sorted((m for m in depths if depths[m] == least), key=lambda macro: macro.name))


def names_for_nvidia_alone(unit: Unit, prefix: str) -> Iterator[tuple[str, Span, Macro]]:
    """Each use of a name such as `gpuMalloc` whose only definition gives it CUDA's meaning."""
    own = [
        w for w in unit.words if w.startswith(prefix) and is_cuda_name(f"cuda{w[len(prefix) :]}")
    ]
    uses = [(name, span) for name, span in unit.uses(own) if not is_variable(unit, name, span)]
    definitions: dict[str, list[Macro]] = defaultdict(list)
    for path in unit.compilation.headers if uses else ():
        for macro in unit.project.includes.macros(path):
            definitions[macro.name].append(macro)
    for name, span in uses:
        if definitions[name] and all(is_cuda_name(m.text.strip()) for m in definitions[name]):
            yield name, span, definitions[name][0]


class Untranslated(NamedTuple):
    header: CompatibilityHeader | None  # None where the file reaches none
    doubt: str  # a sentence on why a translator may run after all
    forgotten: str = ""  # the project's header, which the file would have to include


def untranslated(unit: Unit) -> Untranslated | None:
    """None where a translator runs, or nothing says that none does."""
    if unit.is_pytorch_extension:
        return None
    translation, header = unit.compilation.translation, compatibility_header(unit)
    has_runtime = any("hip/hip_runtime" in each.name for each in all_includes(unit))
    maps_many = has_runtime and bool((header and header.size > _FEW_NAMES) or neutral_header(unit))
    if translation is Translation.HIPIFY:
        return None
    if translation is Translation.UNKNOWN and not maps_many:
        forgotten = None if has_runtime else _forgotten_header(unit)
        return Untranslated(None, "", forgotten) if forgotten else None
    is_built = not maps_many and unit.compilation.built.answer is Answer.YES
    path, doubt = unit.file.path, ""
    if header is None and unit.is_header and not unit.project.includes.direct_includers(path):
        doubt = "No file includes this one, and whichever does may map the names first."
    elif header and not (maps_many or is_built) and len(dict(cuda_names(unit))) > header.size:
        doubt = f"`{header.path}` maps so few names that a translator may run as well."
    return Untranslated(header, doubt)


def _forgotten_header(unit: Unit) -> str | None:
    """A project that maps the names itself runs no translator for a source that omits to."""
    project, source = unit.project, unit.compilation.path
    if not source.lower().endswith(SOURCE_SUFFIXES) or not project.build_files.is_for_amd(source):
        return None
    has_stand_ins = "cuda_runtime.h" in project.includes.by_name
    if (
        has_stand_ins
        or unit.compilation.built.answer is not Answer.YES
        or not sees_everything(unit)
    ):
        return None
    for path in platform_headers_with(unit, "hip/hip_runtime"):
        is_mapping = len(project.includes.mapped_to_hip(path)) > _FEW_NAMES
        if (
            is_mapping
            and not project.scripts.may_translate
            and path not in unit.compilation.headers
        ):
            return path
    return None


def cuda_names(unit: Unit) -> Iterator[tuple[str, Span]]:
    """Each use of one that has a counterpart, and that the project does not define."""
    for name, span in unit.uses([*filter(hip_name, unit.vendors_words)]):
        if not is_variable(unit, name, span):
            yield name, span
