import json

from waveport.findings import Edit, Finding, Location, Severity
from waveport.report.formats.findings_json import findings_json

AT, REPEAT = Location("k.cu", 3, 1, 3, 5, ""), Location("k.cu", 9, 1, 9, 5, "")
CAUSE = Location("mask.h", 1, 1, 1, 5, "", "defined here")


def printed(severity):
    fix = (Edit("k.cu", 0, 1, "x"),)
    finding = Finding("rule", severity, "", "", "", AT, "", (CAUSE,), (REPEAT,), fix)
    return json.loads(findings_json([finding], []))["findings"][0]


def test_a_related_place_has_its_role_and_no_empty_label():
    cause, effect = printed(Severity.HIGH)["related"]
    assert (cause["path"], cause["role"], cause["label"]) == ("mask.h", "cause", "defined here")
    assert (effect["line"], effect["role"], "label" in effect) == (9, "effect", False)


def test_fixable_says_what_fix_will_apply():
    assert [printed(each)["fixable"] for each in (Severity.HIGH, Severity.NOTE)] == [True, False]
