"""Whether a binary carries over to another processor, and its translation where it does."""

from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from waveport.codeobject.blockers import Blocker, Survey, survey
from waveport.codeobject.containers import Embedded, code_objects
from waveport.codeobject.llvm import ToolError
from waveport.codeobject.model import CodeObject, read_object
from waveport.codeobject.processors import Processor, runs_unchanged
from waveport.codeobject.rewrite import rewritten
from waveport.codeobject.span import BinaryError
from waveport.codeobject.validation import fault_of, first_difference

# These share encodings, kernel descriptor and memory model, and the compiler's output for them
# differs only in what `blockers` finds. Other pairs differ in hazards that no reading can show.
_SAFE_PAIRS = {("gfx942", "gfx950")}


class RetargetOutcome(StrEnum):
    UNCHANGED = "unchanged"  # it was built for the target
    TRANSLATED = "translated"
    PARTIAL = "partial"  # translated, without some kernels
    UNVALIDATED = "not-validated"  # nothing blocks it, but no LLVM here can decode a translation
    BLOCKED = "blocked"
    RECOMPILE = "recompile"  # the pair is not a safe one
    INVALID = "failed-validation"


@dataclass(frozen=True)
class Retargeted:
    id: str
    source: str
    outcome: RetargetOutcome
    blockers: dict[str, tuple[Blocker, ...]]  # for every kernel
    incomplete: str | None = None  # why its instructions were not all checked
    fault: str | None = None  # why validation failed
    content: bytes | None = None
    place: str = ""


def closest_objects(path: Path, target: Processor, id_prefix: str = "") -> set[str]:
    """The ids of the builds, of each source in the file, that come nearest to `target`."""
    groups: dict[int, dict[str, int]] = {}
    for found in code_objects(path):
        if isinstance(found, Embedded) and (known := found.object.id).startswith(id_prefix):
            groups.setdefault(found.group, {})[known] = _distance(found.object.processor, target)
    if not groups:
        raise BinaryError(f"the id of none of its code objects starts with {id_prefix}")
    return {
        known
        for distances in groups.values()
        for nearest in [min(distances.values())]
        for known, distance in distances.items()
        if distance == nearest
    }


def _distance(source: Processor, target: Processor) -> int:
    nearness = (
        source == target,
        runs_unchanged(source, target),
        (source.name, target.name) in _SAFE_PAIRS,
        source.design.memory_model == target.design.memory_model,
        source.design.max_waves == target.design.max_waves,
        source.design.wavefront == target.design.wavefront,
        True,
    )
    return nearness.index(True)


def retarget_object(
    code: CodeObject, target: Processor, *, skip_failed: bool = False, verify: bool = False
) -> Retargeted:
    """Raises `ToolError` where the answer depends on a tool that is missing or too old."""
    result = _translate(code, target, skip_failed)
    if verify and result.content is not None:
        for what, given in (("input", code), ("output", read_object(result.content))):
            again = _translate(given, target, skip_failed).content or b""
            if place := first_difference(result.content, again):
                fault = f"translating the {what} again gives other bytes, first in {place}"
                return replace(result, outcome=RetargetOutcome.INVALID, fault=fault, content=None)
    return result


def _translate(code: CodeObject, target: Processor, skip_failed: bool) -> Retargeted:
    unchanged = runs_unchanged(code.processor, target)
    safe = unchanged or (code.processor.name, target.name) in _SAFE_PAIRS
    nothing = Survey({kernel.name: () for kernel in code.kernels}, frozenset(), None)
    found = nothing if unchanged else survey(code, target)
    result = Retargeted(
        code.id, code.processor.name, RetargetOutcome.RECOMPILE, found.by_kernel, found.incomplete
    )
    if not safe:
        return result
    dropped = {name for name, blockers in found.by_kernel.items() if blockers}
    if dropped and (not skip_failed or len(dropped) == len(found.by_kernel)):
        return replace(result, outcome=RetargetOutcome.BLOCKED)
    if found.incomplete:
        raise ToolError(found.incomplete)
    disabled = found.blocked_functions | {k.code for k in code.kernels if k.name in dropped}
    content = code.content if unchanged else rewritten(code, target, dropped, disabled)
    try:
        fault = fault_of(content, code, target, dropped, disabled)
    except ToolError as error:
        if dropped:
            raise
        outcome = RetargetOutcome.UNCHANGED if unchanged else RetargetOutcome.UNVALIDATED
        return replace(result, outcome=outcome, content=content, incomplete=str(error))
    if fault:
        return replace(result, outcome=RetargetOutcome.INVALID, fault=fault)
    outcome = (
        RetargetOutcome.UNCHANGED
        if unchanged
        else RetargetOutcome.PARTIAL
        if dropped
        else RetargetOutcome.TRANSLATED
    )
    return replace(result, outcome=outcome, content=content)
