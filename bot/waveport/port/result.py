"""What a port gives: the new files, what changed in them, and what is left for a person."""

from dataclasses import dataclass

from waveport.findings import Finding, Severity, Skipped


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

    @staticmethod
    def of(finding: Finding) -> "Leftover":
        at = finding.at
        return Leftover(
            at.path, at.line, finding.rule, finding.severity, finding.title, finding.hint
        )


@dataclass(frozen=True)
class Port:
    files: tuple[PortedFile, ...]
    leftovers: tuple[Leftover, ...]
    skipped: tuple[Skipped, ...]

    @property
    def written(self) -> dict[str, bytes]:
        """By path, each file that differs from what the tree holds."""
        return {file.path: file.content for file in self.files if file.content != file.replaced}
