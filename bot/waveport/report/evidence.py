"""What a runner's result has to say about single lines. All its text is untrusted."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from waveport.report.build import words as build_words
from waveport.report.markdown import code, fenced, prose, shortened, text
from waveport.report.wording import MAX_OTHER_PLACES, counted, in_words
from waveport.results import Build, CompilerError, Reproduced, RunResult

BUILD = "build"
EMULATION = "emulation"

_CHARACTERS = 600
_SHOWN_TARGETS = 4


class Line(NamedTuple):
    path: str
    number: int


@dataclass(frozen=True)
class Evidence:
    key: str  # the same from one commit to the next
    path: str
    line: int
    rule: str | None  # of the finding that it speaks of
    reply: str  # Markdown for that finding's thread
    footer: str  # what produced it
    comment: str = ""  # Markdown for a thread of its own, where the finding has none
    also: tuple[Line, ...] = ()  # other places of its cause, where a comment may stand too
    source: str = BUILD  # each source keeps one reply in a thread


def evidence_of(result: RunResult) -> Iterator[Evidence]:
    if result.build:
        yield from _of_build(result.build)
    for entry in result.checks:
        for found in entry.reproduced:
            yield _of_emulation(found, f"{_place(found.case)} of {_place(entry.name)}")
    for each in result.inferred:
        for found in each.reproduced:
            yield _of_emulation(found, f"a drafted check of {_place(each.kernel)}")


def is_mended(result: RunResult, source: str, path: str) -> bool:
    """Whether the result shows that a comment of `source` in `path`, which it lacks, is over."""
    build = result.build
    if source != BUILD or build is None or not build.compiler or build.errors_left_out:
        return False
    due = [each for each in build.files if not each.nvidia_only]
    # A header is built by its includers.
    deciding = [each for each in due if each.path == path] or due
    is_whole = build.status != "error" and not build.files_left_out
    return is_whole and all(each.status == "built" for each in deciding)


def review_body(count: int) -> str:
    return f"{counted(count, 'comment')} from building or running the change."


def _of_build(build: Build) -> Iterator[Evidence]:
    by = text(shortened(build_words.toolchain(build), _CHARACTERS))
    footer = f"Compiled by {by}. No kernel ran."
    for group in build_words.by_cause(build.errors):
        targets = _targets(group[0].targets)
        lead = f"**Confirmed by the compiler:** this does not build for {targets}."
        yield _of_group(group, "error", lead, f"**Does not build for {targets}**", footer)
    for group in build_words.by_cause(build.warnings):
        title = prose(shortened(group[0].title or "", _CHARACTERS))
        heading = f"**Wrong result on {_targets(group[0].targets)}.** {title}."
        yield _of_group(group, "warning", "**Confirmed by the compiler:**", heading, footer)
    for each in build.compiled:
        reply = (
            f"**This did compile:** {_place(each.source)} builds for {_targets(each.targets)} with"
            f" {_place(f'{each.path}:{each.line}')} in it. The compiler passes over much of a"
            " template or a function that nothing uses, so the finding stands until a maintainer"
            " dismisses it."
        )
        yield Evidence("", each.path, each.line, each.rule, reply, footer)


def _of_emulation(found: Reproduced, test: str) -> Evidence:
    lead = (
        f"**Reproduced in CPU emulation:** {test} runs this code. It passes on the emulated NVIDIA"
        " GPU, and fails on the emulated AMD one."
    )
    said = fenced(shortened(found.evidence, _CHARACTERS)) if found.evidence.strip() else ""
    reply, footer = "\n\n".join(filter(None, (lead, said))), "No GPU ran this."
    return Evidence("", found.path, found.line, found.rule, reply, footer, source=EMULATION)


def _of_group(
    group: list[CompilerError], kind: str, lead: str, heading: str, footer: str
) -> Evidence:
    first = group[0]
    said = fenced(shortened(f"{first.path}:{first.line}: {kind}: {first.message}", _CHARACTERS))
    others = list(map(_place, build_words.other_places(group)))
    same = f"The same cause: {in_words(others, MAX_OTHER_PLACES)}." if others else ""
    fix = f"**Fix:** {prose(shortened(first.hint, _CHARACTERS))}" if first.hint else ""
    changed = (Line(e.changed_path, e.changed_line or 0) for e in group if e.changed_path)
    return Evidence(
        f"{kind} {first.cause or first.message}",
        first.path,
        first.line,
        first.rule,
        "\n\n".join(filter(None, (lead, said, same))),
        footer,
        "\n\n".join(filter(None, (heading, said, same, fix, f"<sub>{footer}</sub>"))),
        (*(Line(each.path, each.line) for each in group[1:]), *changed),
    )


def _targets(names: tuple[str, ...]) -> str:
    return text(shortened(in_words(names, _SHOWN_TARGETS), 100)) or "AMD"


def _place(name: str) -> str:
    return code(shortened(name, 300))
