"""What keeps a kernel that was built for one processor from being right on another."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from waveport.codeobject.calls import destinations
from waveport.codeobject.elf import RELOCATABLE
from waveport.codeobject.inspection import instruction_class
from waveport.codeobject.instructions import Instruction, disassemble, refused_by
from waveport.codeobject.llvm import ToolError
from waveport.codeobject.model import CodeObject, Kernel, MachineFunction
from waveport.codeobject.processors import Processor

_FP8 = re.compile(r"_(?:fp8|bf8|f8f6f4)")
_FENCE = re.compile(r"buffer_(?:wbinvl1|wbl2|inv|gl[01]_inv)|global_(?:inv|wb)")
_SCRATCH_ACCESS = re.compile(r"scratch_|buffer_(?:load|store)\w* .*s\[0:3\]")
# In LLVM's feature lists this is all that the second lacks, so no assembler for it is needed.
_ONLY_LOSS = {("gfx942", "gfx950"): "xf32"}


class Kind(StrEnum):
    INSTRUCTION = "missing-instruction"
    UNDECODED = "undecodable-word"
    MATRIX = "matrix-wait-states"
    FP8 = "fp8-format"
    FENCE = "fence"
    SCRATCH = "scratch-abi"
    WAVE = "wave-size"
    LDS = "lds-size"


@dataclass(frozen=True)
class Blocker:
    kind: Kind
    function: MachineFunction  # the kernel itself, or code that it can call
    offset: int  # in that function; 0 for what concerns the whole kernel
    instruction: str | None
    reason: str


@dataclass(frozen=True)
class Survey:
    by_kernel: dict[str, tuple[Blocker, ...]]
    blocked_functions: frozenset[MachineFunction]
    incomplete: str | None  # why some kinds of blocker could not be looked for


def survey(code: CodeObject, target: Processor) -> Survey:
    try:
        listings = dict(disassemble(code))
    except ToolError as error:  # the metadata still shows some
        whole = {k.name: (*_of_whole_kernel(k, (), code.processor, target),) for k in code.kernels}
        return Survey(whole, frozenset(), str(error))
    texts = {i.text for listing in listings.values() for i in listing if i.decoded}
    incomplete, lacking = None, {}
    try:
        lacking = refused_by(target, texts, code)
        # What does not even assemble for its own processor says nothing of the target.
        for text in refused_by(code.processor, lacking, code) if lacking else ():
            del lacking[text]
    except ToolError as error:
        if loss := _ONLY_LOSS.get((code.processor.name, target.name)):
            lacking = {text: f"it has no {loss}" for text in texts if loss in text}
        else:
            incomplete = str(error)
    faults = {text: tuple(_faults(text, code.processor, target, lacking)) for text in texts}
    undecoded = ((Kind.UNDECODED, f"it is no {code.processor.name} instruction that LLVM knows"),)
    own = {
        function: [
            Blocker(kind, function, instruction.offset, instruction.text, reason)
            for instruction in listing
            for kind, reason in faults.get(instruction.text, undecoded)
        ]
        for function, listing in listings.items()
    }
    blocked = frozenset(function for function, blockers in own.items() if blockers)
    callees = _callees(code, listings) if blocked else {}
    by_kernel = {
        kernel.name: (
            *_of_whole_kernel(kernel, listings[kernel.code], code.processor, target),
            *(blocker for each in _reached(kernel.code, callees) for blocker in own[each]),
        )
        for kernel in code.kernels
    }
    return Survey(by_kernel, blocked, incomplete)


def _faults(
    text: str, source: Processor, target: Processor, lacking: Mapping[str, str]
) -> Iterator[tuple[Kind, str]]:
    mnemonic, old, new = text.partition(" ")[0], source.design, target.design
    if _FENCE.match(mnemonic) and old.memory_model != new.memory_model:
        yield Kind.FENCE, f"{target.name} orders memory with other cache instructions"
    if text in lacking:
        yield Kind.INSTRUCTION, f"{target.name} lacks it ({lacking[text]})"
    elif instruction_class(mnemonic) == "matrix":
        yield Kind.MATRIX, f"the wait states after it were counted for {source.name}'s matrix cores"
    if _FP8.search(mnemonic) and new.fp8 and old.fp8 != new.fp8:
        yield Kind.FP8, f"FP8 means {old.fp8} on {source.name} and {new.fp8} on {target.name}"


def _of_whole_kernel(
    kernel: Kernel, listing: Sequence[Instruction], source: Processor, target: Processor
) -> Iterator[Blocker]:
    used, old, new = kernel.resources, source.design, target.design
    if new.wavefront not in (used.wavefront, old.wavefront):
        reason = f"its waves have {used.wavefront} lanes; HIP uses {new.wavefront} on {target.name}"
        yield Blocker(Kind.WAVE, kernel.code, 0, None, reason)
    if used.lds_bytes > new.lds_bytes:
        reason = (
            f"it needs {used.lds_bytes:,} bytes of LDS, and {target.name} has {new.lds_bytes:,}"
        )
        yield Blocker(Kind.LDS, kernel.code, 0, None, reason)
    elif kernel.fixed_lds_granules and old.lds_bytes != new.lds_bytes:
        reason = f"its descriptor counts LDS in units that differ on {target.name}"
        yield Blocker(Kind.LDS, kernel.code, 0, None, reason)
    if old.architected_scratch == new.architected_scratch:
        return
    if used.scratch_bytes or used.dynamic_stack:
        access = next((i for i in listing if _SCRATCH_ACCESS.match(i.text)), Instruction(0, 0, ""))
        way = (
            "addresses it in hardware"
            if new.architected_scratch
            else "needs it set up by the kernel"
        )
        reason = f"it uses scratch memory, and {target.name} {way}"
        yield Blocker(Kind.SCRATCH, kernel.code, access.offset, access.text or None, reason)
    elif kernel.takes_scratch_buffer:
        reason = f"{target.name} passes no scratch buffer in s[0:3], so its arguments move"
        yield Blocker(Kind.SCRATCH, kernel.code, 0, None, reason)


def _callees(
    code: CodeObject, listings: Mapping[MachineFunction, Sequence[Instruction]]
) -> dict[MachineFunction, frozenset[MachineFunction]]:
    entries = {kernel.code for kernel in code.kernels}
    anything = frozenset(code.functions) - entries
    ordered = sorted(code.functions, key=lambda function: function.address)
    starts = [function.address for function in ordered]
    callees = {}
    for function, listing in listings.items():
        offsets = destinations(listing, is_kernel=function in entries)
        # Before linking, a call's literal is still zero.
        unlinked = code.elf.type == RELOCATABLE and any("s_getpc" in i.text for i in listing)
        if offsets is None or unlinked:
            callees[function] = anything
            continue
        outside = (function.address + at for at in offsets if not 0 <= at < function.size)
        callees[function] = frozenset(ordered[bisect_right(starts, at) - 1] for at in outside)
    return callees


def _reached(
    start: MachineFunction, callees: Mapping[MachineFunction, frozenset[MachineFunction]]
) -> list[MachineFunction]:
    order, seen, followed = [start], {start}, set()
    for function in order:
        if (group := callees.get(function, frozenset())) not in followed:
            followed.add(group)
            order += sorted(group - seen, key=lambda callee: callee.offset)
            seen |= group
    return order
