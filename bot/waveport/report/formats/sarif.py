"""Findings as SARIF 2.1.0, for code scanning and editors."""

import json
import os
from base64 import b64encode
from collections.abc import Sequence
from importlib.metadata import version
from itertools import groupby
from typing import Any
from urllib.parse import quote

from waveport.findings import Edit, Finding, Location, Severity, Skipped
from waveport.report.rule_reference import rule_section
from waveport.rules.catalogue import RULES

_LEVELS = {
    Severity.CRITICAL: "error",
    Severity.HIGH: "error",
    Severity.MEDIUM: "warning",
    Severity.NOTE: "note",
}

Json = dict[str, Any]


def sarif(findings: Sequence[Finding], skipped: Sequence[Skipped]) -> str:
    rule_ids = sorted({finding.rule for finding in findings})
    notifications = [
        {
            "level": "warning",
            "message": _message(f"Skipped: {each.reason}"),
            "locations": [{"physicalLocation": {"artifactLocation": _artifact(each.path)}}],
        }
        for each in skipped
    ]
    finished = not any(each.unfinished for each in skipped)
    driver = {"name": "waveport", "version": version("waveport"), "rules": [*map(_rule, rule_ids)]}
    run = {
        "tool": {"driver": driver},
        "invocations": [
            {"executionSuccessful": finished, "toolExecutionNotifications": notifications}
        ],
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, rule_ids.index(finding.rule)) for finding in findings],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def _rule(rule_id: str) -> Json:
    rule = RULES[rule_id]
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.summary},
        "help": {"text": rule.explanation or rule.summary, "markdown": rule_section(rule)},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
    }


def _result(finding: Finding, rule_index: int) -> Json:
    result = {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.severity],
        "message": _message(f"{finding.title}. {finding.message} {finding.hint}".strip()),
        "locations": [_location(finding.at)],
        "relatedLocations": [{"id": n, **_location(at)} for n, at in enumerate(finding.related)],
        "properties": {"severity": finding.severity.value},
    }
    if edits := finding.whole_fix:
        # From the end, so that no edit shifts the next.
        by_file = groupby(sorted(edits, reverse=True), lambda edit: edit.path)
        changes = [
            {"artifactLocation": _artifact(path), "replacements": [*map(_replacement, its)]}
            for path, its in by_file
        ]
        result["fixes"] = [{"description": _message(finding.hint), "artifactChanges": changes}]
    return result


def _replacement(edit: Edit) -> Json:
    return {
        "deletedRegion": {"byteOffset": edit.start, "byteLength": edit.end - edit.start},
        "insertedContent": {"binary": b64encode(edit.text.encode("latin-1")).decode()},
    }


def _location(at: Location) -> Json:
    region = {
        "startLine": at.line,
        "startColumn": at.column,
        "endLine": at.end_line,
        "endColumn": at.end_column,
    }
    location = {"physicalLocation": {"artifactLocation": _artifact(at.path), "region": region}}
    return {**location, "message": _message(at.label)} if at.label else location


def _artifact(path: str) -> Json:
    return {"uri": quote(os.fsencode(path))}


def _message(text: str) -> Json:
    """In a SARIF message, `[text](target)` is a link."""
    return {"text": text.replace("](", "] (")}
