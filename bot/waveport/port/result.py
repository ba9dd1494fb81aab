"""What a port gives: the new files, what changed in them, and what is left for a person."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from waveport.findings import Effect, Finding, Severity, Skipped
from waveport.verify.evidence import Verified
from waveport.verify.project_build import BuildCommand, ProjectBuild


class Style(Enum):
    HIP_FILES = auto()  # a `.hip` file beside each source
    SINGLE_SOURCE = auto()  # the sources build for both vendors
    SINGLE_SOURCE_UNTRANSLATED = auto()  # the same, where the build translates the names
    FIXES = auto()  # the rules' own, and nothing else
    FIXES_WITH_HEADER = auto()  # masks and intrinsics, through the compatibility header

    @staticmethod
    def of(*, single_source: bool, translate: bool) -> "Style":
        if single_source:
            return Style.SINGLE_SOURCE if translate else Style.SINGLE_SOURCE_UNTRANSLATED
        return Style.HIP_FILES if translate else Style.FIXES

    @property
    def is_single_source(self) -> bool:
        return self in (Style.SINGLE_SOURCE, Style.SINGLE_SOURCE_UNTRANSLATED)


@dataclass(frozen=True)
class Changed:
    what: str  # Markdown whose only markup is code spans
    count: int


@dataclass(frozen=True)
class PortedFile:
    source: str
    path: str
    before: bytes  # of `source`
    content: bytes
    replaced: bytes | None  # what the tree holds at `path`
    changes: tuple[Changed, ...]


@dataclass(frozen=True, order=True)
class Leftover:
    path: str
    line: int
    rule: str
    severity: Severity
    title: str
    hint: str
    effect: Effect = Effect.WRONG_RESULT

    @staticmethod
    def of(finding: Finding) -> "Leftover":
        at = finding.at
        return Leftover(
            at.path,
            at.line,
            finding.rule,
            finding.severity,
            finding.title,
            finding.hint,
            finding.effect,
        )


@dataclass(frozen=True)
class Port:
    files: tuple[PortedFile, ...]
    leftovers: tuple[Leftover, ...]
    skipped: tuple[Skipped, ...]
    sources: tuple[str, ...] = ()  # what a compiler is given, changed or not
    builds: tuple[ProjectBuild, ...] = ()
    translates: bool = False  # whether the result needs no translator
    notes: tuple[Leftover, ...] = ()  # worth knowing, and in nobody's way

    @property
    def changed(self) -> list[PortedFile]:
        return [file for file in self.files if file.content != file.replaced]

    @property
    def written(self) -> dict[str, bytes]:
        """By path, each file that differs from what the tree holds."""
        return {file.path: file.content for file in self.changed}


@dataclass(frozen=True)
class Attempt:
    """One answer of a language model."""

    model: str
    kept: bool
    detail: str  # why it was refused, or the evidence for it
    tokens: int
    paths: tuple[str, ...] = ()


@dataclass(frozen=True)
class PortRun:
    """A port on the command line, and how far it was checked."""

    port: Port
    verified: Verified
    build: BuildCommand | None = None
    attempts: tuple[Attempt, ...] = ()

    @staticmethod
    def of_all(port: Port, runs: Sequence["PortRun"]) -> "PortRun":
        """Several projects have no one command."""
        builds = [run.build for run in runs if run.build]
        attempts = tuple(attempt for run in runs for attempt in run.attempts)
        verified = Verified.of_all([run.verified for run in runs])
        return PortRun(port, verified, builds[0] if len(builds) == 1 else None, attempts)
