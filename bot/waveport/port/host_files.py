"""The C and C++ sources that use CUDA."""

import re
from collections.abc import Iterable

from waveport.cpp.limits import UnanalysableError
from waveport.port.branches import Branches
from waveport.project.project import Project, is_excluded
from waveport.vendors.hipnames import hip_header, hip_name

HOST_SUFFIXES = (".c", ".cc", ".cpp", ".cxx")

_WORTH_PARSING = re.compile(
    rb"cu(?:da|blas|fft|rand|solver|sparse|[A-Z])|CU[Da-z]|nv(?:tx|rtc)|__global__|__device__"
)


def using_cuda(project: Project, paths: Iterable[str]) -> list[str]:
    """Those among `paths` that an AMD build would still need translated."""
    sources = sorted(path for path in paths if path.lower().endswith(HOST_SUFFIXES))
    sources = [path for path in sources if not is_excluded(path, project.policy.exclude)]
    project.files.load(sources)
    branches = Branches(project.files, ())

    def uses_cuda(path: str) -> bool:
        try:
            if not _WORTH_PARSING.search(project.files.content(path)):
                return False
            project.files.load_with_headers([path])
            branches.read(path)
        except (UnanalysableError, RecursionError):
            return False
        code = branches.codes[path]
        # nvcc may read it too: by `-x cu`, CMake's LANGUAGE, or a link that ends in .cu.
        asks_for_nvcc = code.guard_rewrites or {"__CUDACC__", "__HIPCC__"} <= code.tested
        if asks_for_nvcc or not code.words.isdisjoint(("__global__", "__device__")):
            return True
        return any(map(hip_name, code.words)) or any(hip_header(i.name) for i in code.includes)

    return list(filter(uses_cuda, sources))
