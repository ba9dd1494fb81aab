"""Findings as workflow commands, which GitHub Actions shows on the changed lines."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from waveport.findings import Finding, Severity, Skipped
from waveport.report.markdown import printable
from waveport.report.wording import other_places

if TYPE_CHECKING:  # a scan does not load pydantic
    from waveport.check_state import Annotation

_COMMANDS = {
    Severity.CRITICAL: "error",
    Severity.HIGH: "error",
    Severity.MEDIUM: "warning",
    Severity.NOTE: "notice",
}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotations(findings: Iterable[Finding], skipped: Iterable[Skipped]) -> Iterator[str]:
    for finding in findings:
        at = finding.at
        columns = {"col": at.column, "endColumn": at.end_column} if at.line == at.end_line else {}
        related = other_places(at, finding.related)
        lines = (
            finding.message,
            related and f"See {related}.",
            finding.hint and f"Fix: {finding.hint}",
        )
        yield _command(
            _COMMANDS[finding.severity],
            "\n".join(filter(None, lines)),
            file=at.path,
            line=at.line,
            endLine=at.end_line,
            **columns,
            title=f"{finding.title} [{finding.rule}]",
        )
    for each in skipped:
        yield _command("notice", each.reason, file=each.path, title="Skipped by waveport")


def annotation_line(annotation: "Annotation") -> str:
    return _command(
        "error" if annotation.annotation_level == "failure" else "warning",
        annotation.message,
        file=annotation.path,
        line=annotation.start_line,
        endLine=annotation.end_line,
        title=annotation.title,
    )


def log_line(level: str, message: str) -> str:
    return _command(level, message, title="waveport")


def _command(name: str, message: str, /, **properties: object) -> str:
    listed = ",".join(
        f"{key}={printable(str(value)).translate(_IN_PROPERTY)}"
        for key, value in properties.items()
    )
    return f"::{name} {listed}::{printable(message).translate(_IN_MESSAGE)}"
