"""What a binary holds, as text and as JSON."""

from collections.abc import Iterator
from dataclasses import asdict

from waveport.codeobject.inspection import Inspection, Listing, ObjectSummary
from waveport.codeobject.instructions import Instruction
from waveport.codeobject.model import MachineFunction, Resources
from waveport.report.resources import limit_words
from waveport.report.wording import counted, some

_SHOWN_WORDS = 8


def inspection_json(inspection: Inspection) -> dict[str, object]:
    return {
        "version": 1,
        "objects": [_object_json(each, inspection.readable_names) for each in inspection.objects],
        "skipped": [asdict(unread) for unread in inspection.skipped],
        "warnings": inspection.warnings,
    }


def _object_json(found: ObjectSummary, readable: dict[str, str]) -> dict[str, object]:
    def described(
        name: str, code: MachineFunction, resources: dict[str, object]
    ) -> dict[str, object]:
        listing = found.listings[code] if found.listings is not None else None
        identity = {"name": name, "demangled": readable[name], **resources}
        return (
            identity | {"address": code.address, "code_bytes": code.size} | _listing_json(listing)
        )

    return {
        "id": found.id,
        "target": found.target,
        "features": found.features,
        "code_object_version": found.version,
        "place": found.place,
        "bytes": found.size,
        "label": found.label,
        "sections": [
            {"name": s.name, "address": s.address, "offset": s.offset, "size": s.size}
            for s in found.sections
        ],
        "kernels": [described(k.name, k.code, vars(k.resources)) for k in found.kernels],
        "functions": [described(f.name, f, {}) for f in found.device_functions],
    }


def _listing_json(listing: Listing | None) -> dict[str, object]:
    if listing is None:
        return {"instructions": None, "instruction_classes": None, "undecoded": None}
    counts: dict[str, object] = {
        "instructions": listing.count,
        "instruction_classes": listing.classes,
        "undecoded": list(map(_instruction_json, listing.undecoded)),
    }
    if listing.instructions is not None:
        counts["disassembly"] = list(map(_instruction_json, listing.instructions))
    return counts


def _instruction_json(instruction: Instruction) -> dict[str, object]:
    return {"offset": instruction.offset, "text": instruction.text}


def inspection_lines(inspection: Inspection) -> Iterator[str]:
    """Plain text that quotes the file."""
    for found in inspection.objects:
        target = ":".join((found.target, *found.features))
        kernels = counted(len(found.kernels), "kernel")
        yield f"{target}: {kernels}, {found.size:,} bytes, code object version {found.version}"
        yield f"  id        {found.id}"
        if found.place:
            yield f"  in        {found.place}"
        if found.label:
            yield f"  label     {found.label}"
        yield "  sections  " + ", ".join(f"{s.name} {s.size:,}" for s in found.sections)
        listings = found.listings or {}
        for kernel in found.kernels:
            yield from ("", f"  {inspection.readable_names[kernel.name]}")
            yield from _resource_lines(kernel.resources)
            yield from _listing_lines(listings.get(kernel.code))
        for function in found.device_functions if listings else ():
            yield from ("", f"  {inspection.readable_names[function.name]} (not a kernel)")
            yield from _listing_lines(listings[function])
        yield ""
    for unread in inspection.skipped:
        yield f"Skipped {unread.place}: {unread.reason}."
    kernels = counted(sum(len(found.kernels) for found in inspection.objects), "kernel")
    targets = ", ".join(sorted({found.target for found in inspection.objects}))
    yield f"{kernels} in {counted(len(inspection.objects), 'code object')}, for {targets}."


def _resource_lines(used: Resources) -> Iterator[str]:
    accumulators = f" ({used.agprs} of them accumulators)" if used.agprs else ""
    yield f"    registers     {used.vgprs} vector{accumulators}, {used.sgprs} scalar"
    stack = " and a dynamic stack" if used.dynamic_stack else ""
    scratch = f"{used.scratch_bytes:,} B of scratch a lane{stack}"
    yield f"    memory        {used.lds_bytes:,} B of LDS, {scratch}"
    if used.vgpr_spills or used.sgpr_spills:
        yield f"    spills        {used.vgpr_spills:,} vector, {used.sgpr_spills:,} scalar"
    if used.occupancy is not None:
        waves = f"{counted(used.occupancy, 'wave')} of {used.wavefront} lanes per SIMD"
        yield f"    occupancy     {waves}, {limit_words(used.limited_by)}"


def _listing_lines(listing: Listing | None) -> Iterator[str]:
    if listing is None:
        return
    classes = ", ".join(f"{count:,} {name}" for name, count in listing.classes.items())
    yield f"    instructions  {listing.count:,}: {classes}"
    if listing.undecoded:
        words = [f"{word.text.split()[-1]} at +{word.offset:#x}" for word in listing.undecoded]
        yield f"    undecoded     {counted(len(words), 'word')}: {some(words, _SHOWN_WORDS)}"
    for instruction in listing.instructions or ():
        yield f"      {instruction.offset:#06x}  {instruction.text}"
