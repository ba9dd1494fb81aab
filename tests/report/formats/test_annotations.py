from waveport.findings import Finding, Location, Severity, Skipped
from waveport.report.formats.annotations import annotations


def test_a_path_or_message_cannot_end_its_command():
    at = Location("a,b::\n.cu", 3, 1, 3, 5, "")
    finding = Finding(
        "rule", Severity.MEDIUM, "Slow: 50%", "x % 32\n::stop-commands::y", "", at, ""
    )
    assert list(annotations([finding], [Skipped("junk.cu", "binary")])) == [
        "::warning file=a%2Cb%3A%3A%0A.cu,line=3,endLine=3,col=1,endColumn=5,"
        "title=Slow%3A 50%25 [rule]::x %25 32%0A::stop-commands::y",
        "::notice file=junk.cu,title=Skipped by waveport::binary",
    ]


def test_other_places_are_named_once_and_the_annotated_line_is_not():
    at, beside, below = (Location("k.cu", n, c, n, 9, "") for n, c in ((3, 1), (3, 5), (7, 1)))
    finding = Finding("r", Severity.HIGH, "T", "Why.", "", at, "", (beside, below), (below,))
    assert next(annotations([finding], [])).endswith("::Why.%0ASee line 7.")
