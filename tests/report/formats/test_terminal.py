from dataclasses import replace

from inline_snapshot import snapshot

from waveport.findings import Edit, Finding, Location, Severity
from waveport.report.formats.terminal import open_console, print_finding

CONTENT = b"\n" * 9 + b"\tv = shfl(MASK, v);\n"
USE = Location("k.cu", 10, 11, 10, 15, "\tv = shfl(MASK, v);", "used here")
CAUSE = Location("mask.h", 2, 14, 2, 17, "#define MASK ~0u", "32 bits")
FINDING = Finding(
    "sync-mask-32bit", Severity.CRITICAL, "No build", "`MASK` is [b]narrow.", "Widen it.", USE, ""
)


def printed(capsys, **fields):
    print_finding(open_console(), replace(FINDING, **fields), CONTENT)
    return capsys.readouterr().out


def test_the_effect_its_cause_and_the_fix_are_shown(capsys):
    fields = {"repeats": (replace(USE, line=30),), "fix": (Edit("k.cu", 19, 23, "ALL"),)}
    assert printed(capsys, causes=(CAUSE,), **fields) == snapshot("""\
critical[sync-mask-32bit]: No build
  --> k.cu:10:11
   |
10 |     v = shfl(MASK, v);
   |              ^^^^ used here
  ::: mask.h:2:14
   |
 2 | #define MASK ~0u
   |              --- 32 bits
   |
   = why: `MASK` is [b]narrow.
   = also at: line 30
   = fix: Widen it.
10 -     v = shfl(MASK, v);
10 +     v = shfl(ALL, v);

""")


def test_a_mark_far_along_a_long_line_stays_under_its_code(capsys):
    at = Location("k.cu", 1, 5001, 1, 5005, "x" * 5000 + "MASK" + "y" * 5000)
    source, marks = printed(capsys, at=at).split("\n")[3:5]
    assert source.index("MASK") == marks.index("^^^^") < len(source) < 200


def test_source_and_names_cannot_drive_the_terminal(capsys):
    at = replace(USE, path="a\n::error::\x1b[2J.cu", text="\x1b]0;title\x07 MASK")
    output = printed(capsys, at=at)
    assert "\x1b" not in output
    assert "\n::error" not in output
