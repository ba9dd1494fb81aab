"""What a project's build for AMD would define, where the command runs its build for NVIDIA."""

from waveport.emulate.settings import RENAMED_BY_HIPIFY
from waveport.policy import Policy
from waveport.project.built import Answer
from waveport.project.compilation import Compilation, Translation
from waveport.project.files import SOURCE_SUFFIXES
from waveport.project.project import Project
from waveport.vendors.macros import build_system_macros
from waveport.vendors.naming import name_parts, vendor_by_name

_MOST_SOURCES = 40  # a project has a few such macros, and its first files show them
_WIDTH_WORDS = {"WARP", "WAVE", "WAVEFRONT", "WARPSIZE"}


def amd_build_macros(project: Project, prefix: str) -> dict[str, str | None]:
    """The same for every file, so that the host's files agree with the kernels'."""
    macros: dict[str, str | None] = {}
    sources = sorted(p for p in project.tree.paths() if p.lower().endswith(SOURCE_SUFFIXES))
    own = [path for path in sources if path.startswith(prefix)]  # a repository may hold others
    compilations = [
        project.compilation(path)
        for path in project.gpu_files(own or sources)[:_MOST_SOURCES]
        if project.built(path).answer is not Answer.NO
    ]
    for compilation in compilations:
        for name, value in compilation.macros.items():
            is_width = not _WIDTH_WORDS.isdisjoint(name_parts(name)) and value == "64"
            if is_width or (vendor_by_name(name) and not name.startswith("__")):
                macros[name] = value
    if all(map(_is_renamed, compilations)):
        macros[RENAMED_BY_HIPIFY] = "1"
    return macros | certain_macros(project.policy)


def _is_renamed(compilation: Compilation) -> bool:
    """Code that knows nothing of HIP reaches an AMD GPU only through a translator."""
    if compilation.translation is Translation.UNKNOWN:
        return "__HIP" not in compilation.code
    return compilation.translation is Translation.HIPIFY


def certain_macros(policy: Policy) -> dict[str, str | None]:
    return {**build_system_macros(policy.rocm), **policy.defines}
