"""Whether a binary carries over to another GPU, as text and as JSON."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from waveport.codeobject.blockers import Blocker, Kind
from waveport.codeobject.retarget import Retargeted, RetargetOutcome
from waveport.report.wording import counted

_SHOWN_PLACES = 10
_NEVER_EXECUTED = "never executed: waveport ran it on no GPU, so test it before you rely on it"


def retarget_json(
    results: Sequence[Retargeted], target: str, readable: Mapping[str, str], written: Path | None
) -> dict[str, object]:
    objects = [
        {
            "id": result.id,
            "place": result.place,
            "target": result.source,
            "outcome": result.outcome,
            "message": _verdict(result, target),
            "incomplete": result.incomplete,
            "kernels": [
                {"name": name, "demangled": readable[name], "blockers": list(map(_json, blockers))}
                for name, blockers in result.blockers.items()
            ],
        }
        for result in results
    ]
    output = written and {"path": str(written), "executed": False, "label": _NEVER_EXECUTED}
    return {"version": 1, "to": target, "objects": objects, "output": output}


def _json(blocker: Blocker) -> dict[str, object]:
    return {
        "kind": blocker.kind,
        "function": blocker.function.name,
        "offset": blocker.offset,
        "address": blocker.function.address + blocker.offset,
        "instruction": blocker.instruction,
        "reason": blocker.reason,
    }


def retarget_lines(
    results: Sequence[Retargeted], target: str, readable: Mapping[str, str], written: Path | None
) -> Iterator[str]:
    """Plain text that quotes the file."""
    for result in results:
        place = f", in {result.place}" if result.place else ""
        yield f"{result.source} to {target}: code object {result.id[:16]}{place}"
        for name, blockers in result.blockers.items():
            skipped = " (skipped)" if blockers and result.outcome is RetargetOutcome.PARTIAL else ""
            found = counted(len(blockers), "blocker") if blockers else "no blocker found"
            yield f"  {readable[name]}: {found}{skipped}"
            yield from _blocker_lines(name, blockers, readable)
        if result.incomplete and result.outcome in (
            RetargetOutcome.BLOCKED,
            RetargetOutcome.RECOMPILE,
        ):
            yield f"There may be more blockers, as {result.incomplete}."
        yield _verdict(result, target)
    if written:
        yield f"Wrote {written}, {_NEVER_EXECUTED}."


def _blocker_lines(
    kernel: str, blockers: Sequence[Blocker], readable: Mapping[str, str]
) -> Iterator[str]:
    groups: dict[tuple[Kind, str], list[Blocker]] = {}
    for blocker in blockers:
        groups.setdefault((blocker.kind, blocker.reason), []).append(blocker)
    for (kind, reason), alike in groups.items():
        yield f"    {kind}: {reason}"
        for blocker in alike[:_SHOWN_PLACES]:
            name = blocker.function.name
            callee = "" if name == kernel else f"  in {readable[name]}, which it can call"
            what = blocker.instruction or "(the whole kernel)"
            yield f"      +{blocker.offset:#06x}  {what}{callee}"
        if len(alike) > _SHOWN_PLACES:
            yield f"      and {len(alike) - _SHOWN_PLACES:,} more, which --format json lists"


def _verdict(result: Retargeted, target: str) -> str:
    blocked = sum(map(bool, result.blockers.values()))
    share = f"{blocked:,} of {counted(len(result.blockers), 'kernel')}"
    recompile = f"recompile the source with --offload-arch={target}"
    match result.outcome:
        case RetargetOutcome.UNCHANGED if result.incomplete:
            return f"It is already built for {target}. It was not decoded, as {result.incomplete}."
        case RetargetOutcome.UNCHANGED:
            return f"It is already built for {target}, and decodes wholly there."
        case RetargetOutcome.TRANSLATED:
            return f"It carries over: the translation is valid and decodes wholly on {target}."
        case RetargetOutcome.UNVALIDATED:
            return (
                "No kernel has a blocker, so it should carry over. No translation can be "
                f"validated or written here, as {result.incomplete}."
            )
        case RetargetOutcome.PARTIAL:
            return (
                f"It carries over without {share}: what was skipped is no longer listed, and its "
                f"code traps. The translation is valid and decodes wholly on {target}."
            )
        case RetargetOutcome.BLOCKED:
            others = blocked < len(result.blockers)
            hint = ", or keep the others with --skip-failed-kernels" if others else ""
            return f"{share} cannot be translated: {recompile}{hint}."
        case RetargetOutcome.RECOMPILE:
            return (
                f"It cannot be translated: {result.source} to {target} is not a pair shown to be "
                f"safe, even for a kernel with no blocker, so {recompile}."
            )
        case RetargetOutcome.INVALID:
            return f"Validation failed: {result.fault}."
