import json

import pytest
from jsonschema import Draft4Validator

from tests.corpus import CACHE
from waveport.findings import Edit, Finding, Location, Severity, Skipped
from waveport.report.formats.sarif import sarif
from waveport.rules.catalogue import RULES

SCHEMA = CACHE / "schemas" / "sarif-2.1.0-rtm.5.json"
AT = Location("a b/é#.cu", 3, 1, 3, 5, "", "here")
FINDINGS = [
    Finding(
        rule.id, rule.severity, "T", "M", "H", AT, "", (AT,), (AT,), (Edit(AT.path, 0, 1, "x"),)
    )
    for rule in RULES.values()
]


@pytest.mark.skipif(not SCHEMA.exists(), reason="run .ci/install-schemas for the SARIF schema")
@pytest.mark.parametrize("findings", [FINDINGS, []], ids=["every rule", "clean"])
def test_the_log_follows_the_published_schema(findings):
    log = json.loads(sarif(findings, [Skipped("junk.cu", "binary")]))
    Draft4Validator(json.loads(SCHEMA.read_bytes())).validate(log)


def test_a_result_points_at_its_rule_and_its_file():
    finding = Finding("inline-ptx", Severity.MEDIUM, "T", "M", "", AT, "")
    (run,) = json.loads(sarif([*FINDINGS, finding], []))["runs"]
    result = run["results"][-1]
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == "inline-ptx"
    assert result["level"] == "warning"
    uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert uri == "a%20b/%C3%A9%23.cu"
