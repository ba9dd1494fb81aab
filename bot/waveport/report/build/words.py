"""What is said of the build step, as plain text, so that the check run and the terminal agree."""

from collections.abc import Iterable, Iterator

from waveport.report.resources import limit_words
from waveport.report.wording import counted, in_words
from waveport.results import Build, BuiltFile, CompilerError, KernelChange, Missing, Status, Usage

COLUMNS = (
    "Vector registers",
    "Of them accumulators",
    "Scalar registers",
    "LDS bytes",
    "Scratch bytes",
    "Vector spills",
    "Scalar spills",
    "Waves per SIMD",
)
_FIELDS = (
    "vgprs",
    "agprs",
    "sgprs",
    "lds_bytes",
    "scratch_bytes",
    "vgpr_spills",
    "sgpr_spills",
    "occupancy",
)
_SHOWN_TARGETS = 4


def is_worth_showing(build: Build, *, alone: bool) -> bool:
    """A step that had nothing to do is mentioned only where there is no other result."""
    return alone or bool(build.files or build.errors) or build.status is Status.ERROR


def headline(build: Build) -> str:
    if build.errors:
        targets = list(dict.fromkeys(target for error in build.errors for target in error.targets))
        errors = counted(len(build.errors) + build.errors_left_out, "new error")
        return f"Does not build for {in_words(targets, _SHOWN_TARGETS)}: {errors}"
    if build.status in (Status.ERROR, Status.FAILED):
        return "The build gave no result"
    built = sum(each.status == "built" for each in build.files)
    if not built:
        return "Nothing was built"
    others = len(build.files) - built + build.files_left_out
    files = f"{built:,} of {counted(built + others, 'file')}" if others else counted(built, "file")
    targets_named = in_words(build.targets, _SHOWN_TARGETS)
    return "; ".join([f"{files} build{'s' * (built == 1)} for {targets_named}", *losses(build)])


def losses(build: Build) -> Iterator[str]:
    if build.warnings:
        yield f"{counted(len(build.warnings), 'warning')} of a wrong result"
    spilling = len({(k.path, k.name) for k in build.kernels if k.spills_more})
    slowed = len({(k.path, k.name) for k in build.kernels if k.loses_occupancy})
    if spilling:
        yield f"new spills in {counted(spilling, 'kernel')}"
    if slowed:
        yield f"lower occupancy in {counted(slowed, 'kernel')}"


def toolchain(build: Build) -> str:
    """As in "clang version 22.1.0 with the headers of ROCm 7.2 and PyTorch 2.9.1"."""
    rocm = f"ROCm {build.headers}" if build.headers else "an unknown release of ROCm"
    torch = f" and PyTorch {build.torch}" if build.torch else ""
    return f"{build.compiler} with the headers of {rocm}{torch}"


def provenance(build: Build) -> str:
    if not build.compiler or all(each.lacks or each.nvidia_only for each in build.files):
        return ""
    flags = f", and flags from {build.compile_commands}" if build.compile_commands else ""
    return (
        f"Compiled by {toolchain(build)}{flags}. Compiling runs no kernel: it is not a GPU result."
    )


def lack(missing: Missing) -> str:
    """Without its command."""
    need = f"{counted(missing.files, 'file')} need{'s' * (missing.files == 1)}"
    return f"Missing: {missing.what}, which {need}."


def by_cause(errors: Iterable[CompilerError]) -> list[list[CompilerError]]:
    """An older runner names no cause."""
    groups: dict[object, list[CompilerError]] = {}
    for index, error in enumerate(errors):
        groups.setdefault(error.cause or index, []).append(error)
    return list(groups.values())


def other_places(group: list[CompilerError]) -> list[str]:
    places = dict.fromkeys(f"{error.path}:{error.line}" for error in group)
    return list(places)[1:]


def confirmation(error: CompilerError) -> str:
    """It has code spans, and no other markup."""
    confirms = f"This confirms the finding `{error.rule}`." if error.rule else ""
    return f"{confirms} Fix: {error.hint}".strip() if error.hint else confirms


def wrong_result(warning: CompilerError) -> str:
    """It has code spans, and no other markup."""
    return f"{warning.title}. Fix: {warning.hint}"


def unexplained(build: Build) -> list[BuiltFile]:
    """The files that were not built, less those that `missing` speaks for."""
    return [each for each in build.files if each.status == "not-built" and not each.lacks]


def warning(change: KernelChange) -> str:
    """Completes a sentence that starts with the kernel's name. Empty if nothing got worse."""
    old, new, said = change.before, change.after, []
    if new and change.spills_more:
        was = f" (it was {_spilled(old) or 'none'})" if old else ""
        said.append(f"spills {_spilled(new)} registers on {change.target}{was}")
    if old and new and change.loses_occupancy:
        where = "" if said else f" on {change.target}"
        waves = f"{old.occupancy} to {counted(new.occupancy or 0, 'wave')} per SIMD{where}"
        said.append(f"drops from {waves}, {limit_words(new.limited_by)}".removesuffix(", "))
    return ", and ".join(said) + "." * bool(said)


def _spilled(used: Usage) -> str:
    counts = ((used.vgpr_spills, "vector"), (used.sgpr_spills, "scalar"))
    return " and ".join(f"{count:,} {kind}" for count, kind in counts if count)


def state(change: KernelChange, *, has_base: bool) -> str:
    return "removed" if change.after is None else "new" * (has_base and change.before is None)


def cells(change: KernelChange) -> list[str]:
    """One for each of `COLUMNS`. Of a kernel on both sides, only what changed."""
    row = []
    for field in _FIELDS:
        old, new = (used and getattr(used, field) for used in (change.before, change.after))
        if change.before and change.after:
            cell = f"{old or 0:,} → {new or 0:,}" if old != new else ""
        else:
            cell = f"{new:,}" if new else ""
        row.append(cell)
    if change.after and change.after.occupancy:
        limit = limit_words(change.after.limited_by)
        row[-1] = f"{row[-1] or change.after.occupancy}, {limit}".removesuffix(", ")
    return row


def left_out(build: Build, shown: int) -> str:
    more = len(build.kernels[shown:]) + build.kernels_left_out
    same = build.kernels_unchanged
    said = [f"And {counted(more, 'more kernel')}."] * bool(more)
    if same:
        other = "other kernel" if build.kernels else "kernel"
        said.append(f"Resources are unchanged in {counted(same, other)}.")
    return " ".join(said)


def beyond_limit(build: Build) -> str:
    files = counted(build.files_left_out, "more file")
    return f"Not built: {files}, over the limit for one run." if build.files_left_out else ""
