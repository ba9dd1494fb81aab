"""What a build file makes: libraries, programs and extensions, with their sources and flags."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from waveport.project.flags import NO_FLAGS, Flags

System = Literal["setup.py", "cmake", "make"]


class Place(NamedTuple):
    path: str
    line: int
    end_line: int


@dataclass(frozen=True)
class Artifact:
    system: System
    kind: str  # as the file spells it, such as CUDAExtension or add_library; "rule" in a makefile
    name: str
    at: Place
    sources: Mapping[str, Place]  # by path in the tree: where each is listed
    flags: Flags = NO_FLAGS  # of its GPU sources, with every option at its default
    host_flags: Flags = NO_FLAGS
    libraries: tuple[str, ...] = ()
    optional: frozenset[str] = frozenset()  # the sources that need some option to be set
    source_flags: Mapping[str, Flags] = field(default_factory=dict)  # in addition to `flags`
    hipified: bool = False  # whether a translator runs on its sources
    for_pytorch: bool = False
