"""One AMD GPU code object: its target, its kernels and where their code lies."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from waveport.codeobject import metadata
from waveport.codeobject.elf import AMDGPU, Elf, Section, Symbol
from waveport.codeobject.occupancy import Demand, Limit, occupancy
from waveport.codeobject.processors import BY_NUMBER, Processor
from waveport.codeobject.span import MIB, BinaryError, ByteRange

MAX_OBJECT_BYTES = 256 * MIB
LABEL_SECTION = ".waveport.retarget"

_HSA = 64
_MAX_NOTES = 100_000
_DESCRIPTOR = "<48xIIH6x"  # COMPUTE_PGM_RSRC1, COMPUTE_PGM_RSRC2, the kernel's properties
_PADDING = re.compile(rb"(?:\x00\x00[\x80\x9f]\xbf|\x00{4})*+")  # s_nop 0, s_code_end or zeros
_CLANG_RELEASE = re.compile(rb"clang version (\d{1,3})")
_BEST_WORKGROUP_SINCE = 20  # earlier releases of clang assume the largest workgroup allowed


class UnreadableError(BinaryError):
    """Sound, but of a kind that is not read. The message names the kind."""


@dataclass(frozen=True)
class MachineFunction:
    """A kernel, a device function, or a stretch of code that no symbol names."""

    name: str
    section: Section
    offset: int  # in the code object
    size: int

    @property
    def address(self) -> int:
        return self.section.address + self.offset - self.section.offset


@dataclass(frozen=True)
class Resources:
    vgprs: int  # with the accumulator registers, which share the file from gfx90a on
    agprs: int
    sgprs: int
    lds_bytes: int  # static; what a launch adds is not in the binary
    scratch_bytes: int  # per lane
    dynamic_stack: bool
    vgpr_spills: int
    sgpr_spills: int
    wavefront: int
    max_workgroup_size: int
    occupancy: int | None  # waves per SIMD
    limited_by: Limit | None


@dataclass(frozen=True)
class Kernel:
    name: str
    resources: Resources
    code: MachineFunction
    takes_scratch_buffer: bool  # its first four scalar registers arrive holding one
    fixed_lds_granules: int  # 0 unless written by hand: the launch normally sets it


@dataclass(frozen=True)
class CodeObject:
    content: bytes
    elf: Elf
    processor: Processor
    version: int
    features: tuple[str, ...]  # as "xnack-"; one that may be either is left out
    kernels: tuple[Kernel, ...]
    functions: tuple[MachineFunction, ...]  # in order, and all code but padding
    label: str | None  # what `retarget` wrote in it

    @property
    def id(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


def read_object(content: bytes) -> CodeObject:
    elf = Elf(ByteRange.of(content))
    if elf.machine != AMDGPU:
        raise UnreadableError("code for another processor")
    version = elf.abi_version + 2
    if elf.os_abi != _HSA:
        raise UnreadableError("a graphics shader, or other code that is not for ROCm")
    if not 3 <= version <= 6:
        raise UnreadableError(f"one of version {version}, where versions 3 to 6 are read")
    if (processor := BY_NUMBER.get(elf.flags & 0xFF)) is None:
        raise UnreadableError(f"one for the unknown processor number {elf.flags & 0xFF:#x}")
    symbols = {symbol.name: symbol for symbol in elf.symbols()}
    functions = tuple(_functions(elf, content))
    starts = {function.offset: function for function in functions}
    release = _CLANG_RELEASE.search(_start_of_section(elf, ".comment"))
    any_workgroup = release is not None and int(release[1]) >= _BEST_WORKGROUP_SINCE
    kernels = tuple(
        _kernel(table, elf, symbols, starts, processor, any_workgroup)
        for table in _kernel_tables(elf)
    )
    label = _start_of_section(elf, LABEL_SECTION).decode(errors="replace") or None
    features = _features(elf.flags, version)
    return CodeObject(content, elf, processor, version, features, kernels, functions, label)


def _start_of_section(elf: Elf, name: str) -> bytes:
    return next((elf.content(s).head(1000) for s in elf.sections if s.name == name), b"")


def _features(flags: int, version: int) -> tuple[str, ...]:
    if version == 3:
        return tuple(f"{name}+" for name, bit in (("sramecc", 9), ("xnack", 8)) if flags >> bit & 1)
    settings = (("sramecc", flags >> 10 & 3), ("xnack", flags >> 8 & 3))
    return tuple(name + "-+"[setting - 2] for name, setting in settings if setting >= 2)


def _kernel_tables(elf: Elf) -> Iterator[metadata.Fields]:
    """Linking several objects leaves a note from each."""
    described, kernels = False, 0
    for count, note in enumerate(elf.notes()):
        if metadata.is_metadata(note):
            described = True
            listed = metadata.items(metadata.fields_of_note(note).get(metadata.KERNELS))
            kernels += len(listed)
            yield from map(metadata.fields, listed)
        if count > _MAX_NOTES or kernels > metadata.MAX_KERNELS:
            raise BinaryError(f"too large: over {metadata.MAX_KERNELS:,} kernels or notes")
    if not described:
        raise UnreadableError("one without the metadata that describes kernels")


def _functions(elf: Elf, content: bytes) -> Iterator[MachineFunction]:
    named: dict[int, dict[int, Symbol]] = {}
    for symbol in sorted(elf.symbols(), key=lambda symbol: (symbol.offset, symbol.size)):
        if symbol.is_function:  # of aliases, the largest stays
            named.setdefault(symbol.section.index, {})[symbol.offset] = symbol
    for section in sorted((s for s in elf.sections if s.is_code), key=lambda s: s.offset):
        symbols = list(named.get(section.index, {}).values())
        bounds = [*(symbol.offset for symbol in symbols), section.offset + section.size]
        yield from _unnamed(section, content, section.offset, bounds[0])
        for symbol, bound in zip(symbols, bounds[1:], strict=True):
            # Hand-written assembly often gives no size.
            size = min(symbol.size or bound, bound - symbol.offset)
            yield MachineFunction(symbol.name, section, symbol.offset, size)
            yield from _unnamed(section, content, symbol.offset + size, bound)


def _unnamed(section: Section, content: bytes, start: int, end: int) -> Iterator[MachineFunction]:
    padding = _PADDING.match(content, start, end)
    if padding and (start := padding.end()) < end:
        name = f"{section.name[:80]}+{start - section.offset:#x}"
        yield MachineFunction(name, section, start, end - start)


def _kernel(
    table: metadata.Fields,
    elf: Elf,
    symbols: Mapping[str, Symbol],
    starts: Mapping[int, MachineFunction],
    processor: Processor,
    any_workgroup: bool,
) -> Kernel:
    name, descriptor = metadata.text(table.get(".name")), metadata.text(table.get(".symbol"))
    entry = symbols.get(descriptor.removesuffix(".kd"))
    if descriptor not in symbols or entry is None or entry.offset not in starts:
        raise BinaryError(f"damaged: the kernel {name[:80]} has no code or no descriptor")
    first, second, properties = elf.span.unpack(
        _DESCRIPTOR, symbols[descriptor].offset, "a kernel descriptor"
    )
    design = processor.design
    wavefront = metadata.number(table, ".wavefront_size")
    if wavefront not in (32, 64):
        raise BinaryError(f"damaged: the kernel {name[:80]} has waves of {wavefront} lanes")
    largest = metadata.number(table, ".max_flat_workgroup_size", 1024)
    smallest = 1 if any_workgroup and ".reqd_workgroup_size" not in table else largest
    encoded_granule = 8 if wavefront == 32 or design.max_waves == 8 else 4
    demand = Demand(
        vgprs=metadata.number(table, ".vgpr_count"),
        reserved_vgprs=((first & 63) + 1) * encoded_granule,
        sgprs=metadata.number(table, ".sgpr_count"),
        lds_bytes=metadata.number(table, ".group_segment_fixed_size"),
        wavefront=wavefront,
        workgroup_sizes=(smallest, largest),
        spans_two_units=design.wavefront == 32 and bool(first >> 29 & 1),
    )
    waves, limit = occupancy(design, demand) if design.occupancy_known else (None, None)
    resources = Resources(
        vgprs=demand.vgprs,
        agprs=metadata.number(table, ".agpr_count", 0),
        sgprs=demand.sgprs,
        lds_bytes=demand.lds_bytes,
        scratch_bytes=metadata.number(table, ".private_segment_fixed_size"),
        dynamic_stack=bool(metadata.number(table, ".uses_dynamic_stack", 0)),
        vgpr_spills=metadata.number(table, ".vgpr_spill_count", 0),
        sgpr_spills=metadata.number(table, ".sgpr_spill_count", 0),
        wavefront=wavefront,
        max_workgroup_size=largest,
        occupancy=waves,
        limited_by=limit,
    )
    return Kernel(name, resources, starts[entry.offset], bool(properties & 1), second >> 15 & 511)
