"""Findings for programs."""

import json
from collections.abc import Iterable

from waveport.findings import Finding, Location, Skipped


def findings_json(findings: Iterable[Finding], skipped: Iterable[Skipped]) -> str:
    return json.dumps({"version": 1, **findings_document(findings, skipped)}, indent=2)


def findings_document(findings: Iterable[Finding], skipped: Iterable[Skipped]) -> dict[str, object]:
    return {
        "findings": [
            {
                **_place(finding.at),
                "rule": finding.rule,
                "severity": finding.severity.value,
                "title": finding.title,
                "message": finding.message,
                "hint": finding.hint,
                "fixable": finding.is_fixable,
                "related": _related(finding),
            }
            for finding in findings
        ],
        "skipped": [{"path": each.path, "reason": each.reason} for each in skipped],
    }


def _related(finding: Finding) -> list[dict[str, str | int]]:
    roles = {"cause": finding.causes, "effect": finding.repeats}
    return [
        {**_place(at), "role": role, **({"label": at.label} if at.label else {})}
        for role, places in roles.items()
        for at in places
    ]


def _place(at: Location) -> dict[str, str | int]:
    return {
        "path": at.path,
        "line": at.line,
        "end_line": at.end_line,
        "column": at.column,
        "end_column": at.end_column,
    }
