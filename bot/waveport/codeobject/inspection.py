"""Everything that `waveport inspect` says of a file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from waveport.codeobject.containers import Embedded, Unread, code_objects
from waveport.codeobject.demangle import demangled
from waveport.codeobject.elf import Section
from waveport.codeobject.instructions import Instruction, disassemble
from waveport.codeobject.llvm import ToolError
from waveport.codeobject.model import Kernel, MachineFunction
from waveport.codeobject.span import BinaryError

# The first that a mnemonic starts with decides.
_CLASSES = {
    "matrix": ("v_mfma", "v_smfmac", "v_wmma", "v_swmmac"),
    "vector": ("v_",),
    "lds": ("ds_",),
    "wait": ("s_wait", "s_nop", "s_barrier", "s_delay", "s_sleep"),
    "branch": ("s_branch", "s_cbranch", "s_setpc", "s_swappc", "s_call", "s_endpgm"),
    "memory": (
        "global_",
        "flat_",
        "buffer_",
        "tbuffer_",
        "scratch_",
        "image_",
        "s_load",
        "s_buffer",
    ),
    "scalar": ("s_",),
    "other": ("",),
}


@dataclass(frozen=True)
class Listing:
    classes: dict[str, int]
    undecoded: tuple[Instruction, ...]
    instructions: tuple[Instruction, ...] | None  # kept only on request

    @property
    def count(self) -> int:
        return sum(self.classes.values())


@dataclass(frozen=True)
class ObjectSummary:
    id: str
    place: str
    target: str
    features: tuple[str, ...]
    version: int
    size: int
    label: str | None
    sections: tuple[Section, ...]
    kernels: tuple[Kernel, ...]
    device_functions: tuple[MachineFunction, ...]
    listings: dict[MachineFunction, Listing] | None  # None: not disassembled


@dataclass(frozen=True)
class Inspection:
    objects: tuple[ObjectSummary, ...]
    skipped: tuple[Unread, ...]
    readable_names: dict[str, str]
    warnings: tuple[str, ...]


def instruction_class(mnemonic: str) -> str:
    return next(name for name, prefixes in _CLASSES.items() if mnemonic.startswith(prefixes))


def inspect_file(
    path: Path, *, target: str | None = None, count: bool = True, keep_instructions: bool = False
) -> Inspection:
    """Raises `BinaryError`. Where LLVM cannot help, instructions are left out with a warning."""
    objects, skipped, targets = [], [], set()
    warnings: dict[str, None] = {}
    for found in code_objects(path):
        if isinstance(found, Unread):
            skipped.append(found)
            continue
        targets.add(found.object.processor.name)
        if target not in (None, found.object.processor.name):
            continue
        listings = None
        try:
            if count or keep_instructions:
                listings = {
                    function: _listing(instructions, keep_instructions)
                    for function, instructions in disassemble(found.object)
                }
        except ToolError as error:
            warnings[f"Instructions were not read, as {error}."] = None
        objects.append(_summary(found, listings))
    if not objects:
        raise BinaryError(f"it holds no code for {target}, only for {', '.join(sorted(targets))}")
    names = [kernel.name for each in objects for kernel in each.kernels]
    names += (function.name for each in objects for function in each.device_functions)
    return Inspection(tuple(objects), tuple(skipped), demangled(names), tuple(warnings))


def _listing(instructions: Sequence[Instruction], keep: bool) -> Listing:
    classes = Counter[str]()
    for mnemonic, count in Counter(i.mnemonic for i in instructions if i.decoded).items():
        classes[instruction_class(mnemonic)] += count
    undecoded = tuple(instruction for instruction in instructions if not instruction.decoded)
    return Listing(dict(classes.most_common()), undecoded, tuple(instructions) if keep else None)


def _summary(found: Embedded, listings: dict[MachineFunction, Listing] | None) -> ObjectSummary:
    code = found.object
    entries = {kernel.code for kernel in code.kernels}
    return ObjectSummary(
        id=code.id,
        place=found.place,
        target=code.processor.name,
        features=code.features,
        version=code.version,
        size=len(code.content),
        label=code.label,
        sections=code.elf.sections[1:],
        kernels=code.kernels,
        device_functions=tuple(function for function in code.functions if function not in entries),
        listings=listings,
    )
