"""What a file's includers and headers say about it. A header may use what they declare."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from waveport.port import groups, headers, names, typenames
from waveport.port.code import Code
from waveport.port.intrinsics import NarrowFloats
from waveport.port.ownership import Declared
from waveport.project.files import GPU_SUFFIXES
from waveport.vendors.headers import HIP_RUNTIME, include_guards

BUILD_WIDTH = "ROCM_WAVEFRONT_SIZE"  # by convention, a project's AMD build sets it
_DEVICE_CODE = frozenset({"__global__", "__device__"})


@dataclass
class Surroundings:
    own: Declared = field(default_factory=Declared)
    switches: set[str] = field(default_factory=set)  # AMD guards that no file defines
    has_group_algorithms: bool = False
    floats: NarrowFloats = field(default_factory=NarrowFloats)
    keeps_libcudacxx: bool = False
    is_cuda: bool = False  # not yet translated
    types: set[str] = field(default_factory=set)  # the names of its aliases and classes
    has_gpu_source: bool = False
    lacks_runtime: bool = False  # nothing includes it, and no header of it includes HIP's runtime

    def add(self, other: "Surroundings") -> None:
        self.own.everywhere |= other.own.everywhere
        self.own.members |= other.own.members
        self.own.in_namespaces |= other.own.in_namespaces
        self.switches |= other.switches
        self.has_group_algorithms |= other.has_group_algorithms
        self.types |= other.types
        self.floats.add(other.floats)
        self.keeps_libcudacxx |= other.keeps_libcudacxx
        self.has_gpu_source |= other.has_gpu_source
        self.is_cuda |= other.is_cuda


def surroundings(closures: Sequence[Sequence[Code]]) -> dict[str, Surroundings]:
    """By path. Each closure is a file and its headers."""
    alone = {code: _alone(code) for code in {code for closure in closures for code in closure}}
    included = {code for closure in closures for code in closure[1:]}
    found = {code.path: Surroundings(Declared(local=alone[code].own.local)) for code in alone}
    for closure in closures:
        root = closure[0]
        whole = Surroundings()
        for code in closure:
            whole.add(alone[code])
        whole.switches -= whole.own.everywhere
        if root in included:  # what it lacks, its includer may bring
            whole.switches.clear()
        for code in closure:
            found[code.path].add(whole)
        if root not in included and root.path.lower().endswith(GPU_SUFFIXES):
            has_kernels = not root.words.isdisjoint(_DEVICE_CODE)
            found[root.path].lacks_runtime = has_kernels and not any(map(_has_runtime, closure))
    return found


def _alone(code: Code) -> Surroundings:
    return Surroundings(
        names.own_names(code),
        {*code.switches, *include_guards(()).intersection(code.cuda_guards)}
        | (code.words & {BUILD_WIDTH}),
        groups.uses_algorithms(code),
        NarrowFloats.of(code),
        headers.needs_libcudacxx(code),
        types=typenames.declared_types(code),
        has_gpu_source=code.path.lower().endswith(GPU_SUFFIXES),
        is_cuda=code.path.lower().endswith(".cu") or bool(headers.new_names(code, False)),
    )


def _has_runtime(code: Code) -> bool:
    return any(include.name == HIP_RUNTIME for include in code.includes)
