import pytest

from tests.port.conftest import no_compilers
from waveport.cli.fixing import Fixer
from waveport.findings import Edit, Finding, Location, Severity
from waveport.rules.catalogue import RULES

__all__ = ["no_compilers"]
pytestmark = pytest.mark.usefixtures("no_compilers")

FIXABLE = RULES["lane-mask-truncated"].examples[0].fires


def test_fix_mends_the_file_and_keeps_every_other_byte(waveport, tmp_path):
    top = b"\xef\xbb\xbf// caf\xe9\r\n"
    file = tmp_path / "k.cu"
    file.write_bytes(top + FIXABLE.replace("\n", "\r\n").encode())
    file.chmod(0o751)
    outcome = waveport("scan", "--fix", "--format", "json")
    fixed = file.read_bytes()
    assert (outcome.status, outcome.places, outcome.err) == (0, [], "Fixed 1 finding.\n")
    assert fixed.startswith(top)
    assert fixed.count(b"\n") == fixed.count(b"\r\n")
    assert (file.stat().st_mode & 0o777, list(tmp_path.iterdir())) == (0o751, [file])
    assert waveport("scan", "--fix").err.startswith("Fixed 0 findings.")
    assert file.read_bytes() == fixed


def test_with_a_base_old_findings_are_left(waveport, checkout):
    checkout.commit({"old.cu": FIXABLE})
    waveport("scan", "--fix", "--base", "main", files={"new.cu": FIXABLE})
    assert {path for path, _ in waveport("scan", "--format", "json").places} == {"old.cu"}
    assert checkout.git("diff", "--name-only") == ""


def test_of_overlapping_fixes_the_worst_goes_first_and_a_notes_never(tmp_path):
    file = tmp_path / "k.cu"
    file.write_text("abcd")

    def finding(severity, *edit):
        at = Location(str(file), 1, 1, 1, 2, "")
        return Finding("rule", severity, "", "", "", at, "", fix=(Edit(str(file), *edit),))

    findings = [
        finding(Severity.HIGH, 0, 2, "high"),
        finding(Severity.CRITICAL, 1, 3, "-"),
        finding(Severity.NOTE, 3, 4, "note"),
    ]
    assert (Fixer([]).apply(findings), file.read_text()) == ((1, 1), "a-d")


def test_fix_keeps_hard_links(waveport, tmp_path):
    (tmp_path / "k.cu").write_text(FIXABLE)
    (tmp_path / "copy.txt").hardlink_to(tmp_path / "k.cu")
    waveport("scan", "--fix")
    assert (tmp_path / "copy.txt").read_text() == (tmp_path / "k.cu").read_text() != FIXABLE


def test_fix_mends_every_copy_of_an_idiom(waveport):
    files = {f"{n}.cu": FIXABLE for n in range(5)}
    assert len(waveport("scan", "--format", "json", files=files).places) == 1
    assert waveport("scan", "--fix", "--format", "json").places == []


def test_masks_and_intrinsics_are_mended_through_one_header(waveport, tmp_path):
    body = "__global__ void k(int* x) { *x = __shfl_down_sync(0xffffffff, __ldcs(x), 1); }\n"
    assert "--fix mends 2." in waveport("scan", files={"k.cu": body}).err
    outcome = waveport("scan", "--fix", "--format", "json")
    assert (outcome.places, outcome.err) == ([], "Fixed 2 findings.\n")
    include = '#ifdef __HIPCC__\n#include "hip_compat.h"\n#endif\n'
    assert (tmp_path / "k.cu").read_text() == include + body
