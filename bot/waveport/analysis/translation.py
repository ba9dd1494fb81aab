"""CUDA's names in a build that runs no translator, and the project's own header that maps them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from waveport.analysis.names import all_includes, is_variable, line_of
from waveport.analysis.unit import Unit
from waveport.cpp.macros import Macro
from waveport.cpp.text import Span
from waveport.findings import Edit
from waveport.project.built import Answer
from waveport.project.compilation import Translation
from waveport.vendors.hipnames import hip_name

_CUDA_PREFIXES = ("cu", "CU", "__nv_", "__NV_", "nv_", "make_cu")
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
    around = symbols.preprocessor.inclusions[path].choices_around
    depths = {m: len(around(m.name_span.start)) for m in macros if m.name_span.file.path == path}
    # A mapping under a further test, as for the release, is no neighbour for a new one.
    least = min(depths.values(), default=0)
    plain = sorted((m for m in depths if depths[m] == least), key=lambda macro: macro.name)
    return CompatibilityHeader(path, homes[path], tuple(plain))


class Untranslated(NamedTuple):
    header: CompatibilityHeader | None  # None where the file reaches none
    doubt: str  # a sentence on why a translator may run after all


def untranslated(unit: Unit) -> Untranslated | None:
    """None where a translator runs, or nothing says that none does."""
    if unit.is_pytorch_extension:
        return None
    translation, header = unit.compilation.translation, compatibility_header(unit)
    has_runtime = any("hip/hip_runtime" in each.name for each in all_includes(unit))
    maps_many = header is not None and header.size > _FEW_NAMES and has_runtime
    if translation is Translation.HIPIFY or (translation is Translation.UNKNOWN and not maps_many):
        return None
    is_built = not maps_many and unit.compilation.built.answer is Answer.YES
    path, doubt = unit.file.path, ""
    if header is None and unit.is_header and not unit.project.includes.direct_includers(path):
        doubt = "No file includes this one, and whichever does may map the names first."
    elif header and not (maps_many or is_built) and len(dict(cuda_names(unit))) > header.size:
        doubt = f"`{header.path}` maps so few names that a translator may run as well."
    return Untranslated(header, doubt)


def cuda_names(unit: Unit) -> Iterator[tuple[str, Span]]:
    """Each use of one that has a counterpart, and that the project does not define."""
    candidates = [word for word in unit.words if word.startswith(_CUDA_PREFIXES)]
    for name, span in unit.uses([*filter(hip_name, candidates)]):
        if not is_variable(unit, name, span):
            yield name, span
