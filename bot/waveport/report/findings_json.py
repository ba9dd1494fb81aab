"""Findings for programs."""

import json
from collections.abc import Iterable

from waveport.findings import Finding, Location, Skipped


def findings_json(findings: Iterable[Finding], skipped: Iterable[Skipped]) -> str:
    document = {
        "version": 1,
        "findings": [
            {
                **_place(finding.at),
                "rule": finding.rule,
                "severity": finding.severity.value,
                "title": finding.title,
                "message": finding.message,
                "hint": finding.hint,
                "fixable": bool(finding.fix),
                "related": [{**_place(at), "label": at.label} for at in finding.related],
            }
            for finding in findings
        ],
        "skipped": [{"path": each.path, "reason": each.reason} for each in skipped],
    }
    return json.dumps(document, indent=2)


def _place(at: Location) -> dict[str, str | int]:
    return {
        "path": at.path,
        "line": at.line,
        "end_line": at.end_line,
        "column": at.column,
        "end_column": at.end_column,
    }
