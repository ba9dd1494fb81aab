import re

import pytest

from tests.review.changes import (
    MASKED_SHUFFLE,
    NARROW_BALLOT,
    SAFE_SHUFFLE,
    SHUFFLE,
    kernel,
    reviewed,
)
from waveport.findings import Edit, Finding, Location, Severity
from waveport.review import additions
from waveport.review.comments import MAX_COMMENTS, MAX_SUGGESTION_LINES, Plan, plan_comments
from waveport.scan import Scan

MASK = "#define FULL_MASK 0xffffffff\n"
NOTHING_TO_DO = Plan((), frozenset())


def posted(base, head):
    fingerprints = [comment.fingerprint for comment in plan_comments(reviewed(base, head)).comments]
    assert fingerprints
    return fingerprints


@pytest.mark.parametrize(
    "later",
    [
        pytest.param(NARROW_BALLOT, id="the same"),
        pytest.param(kernel("before") + NARROW_BALLOT, id="shifted"),
        pytest.param(NARROW_BALLOT.replace("> 0", "!= 7"), id="line edited"),
        pytest.param(NARROW_BALLOT.replace("votes", "mask"), id="variable renamed"),
        pytest.param(NARROW_BALLOT.replace("count", "tally"), id="function renamed"),
        pytest.param({"moved/count.cu": NARROW_BALLOT}, id="file renamed"),
    ],
)
def test_a_comment_is_not_repeated(later):
    assert plan_comments(reviewed({}, later), posted({}, NARROW_BALLOT)) == NOTHING_TO_DO


def test_a_comment_stands_until_the_last_effect_of_its_cause_is_fixed():
    def head(first, second):
        return MASK + kernel("first", first) + kernel("second", "v *= 2;", second)

    said = posted({}, head(MASKED_SHUFFLE, MASKED_SHUFFLE))
    assert plan_comments(reviewed({}, head(SAFE_SHUFFLE, MASKED_SHUFFLE)), said) == NOTHING_TO_DO
    assert plan_comments(reviewed({}, head(SAFE_SHUFFLE, SAFE_SHUFFLE)), said).fixed == set(said)


def test_a_line_that_breaks_several_functions_gets_one_comment_until_all_are_fixed():
    def code(mask_type, *faulty):
        ballots = (kernel(name, "mask_t m = __ballot(v > 0);", "v = m;") for name in faulty)
        return f"using mask_t = {mask_type};\n" + "".join(ballots)

    base = code("unsigned long long", "first", "second")
    said = posted(base, code("unsigned", "first", "second"))
    assert len(said) == 1
    assert plan_comments(reviewed(base, code("unsigned", "second")), said) == NOTHING_TO_DO


def test_a_fixed_comment_returns_only_for_the_code_that_it_was_about():
    first = MASK + kernel("first", MASKED_SHUFFLE)
    said = posted({}, first)
    assert plan_comments(reviewed({}, first), said, fixed=said) == NOTHING_TO_DO

    other = reviewed({}, MASK + kernel("first") + kernel("second", "v *= 2;", MASKED_SHUFFLE))
    (comment,) = plan_comments(other, said, fixed=said).comments
    assert plan_comments(other, [*said, comment.fingerprint], fixed=said) == Plan((), set(said))


def test_the_same_fault_in_another_file_gets_its_own_comment():
    plan = plan_comments(
        reviewed({}, {"k.cu": NARROW_BALLOT, "b.cu": NARROW_BALLOT}), posted({}, NARROW_BALLOT)
    )
    assert ([comment.path for comment in plan.comments], plan.fixed) == (["b.cu"], set())


def test_a_file_that_can_no_longer_be_analysed_is_not_called_fixed():
    assert plan_comments(reviewed({}, b"\0\n"), posted({}, NARROW_BALLOT)) == NOTHING_TO_DO


def test_a_file_taken_out_of_the_change_is_fixed():
    said = posted({}, NARROW_BALLOT)
    assert plan_comments(reviewed({}, {}), [*said, "of a later release"]).fixed == set(said)


def test_without_a_patch_there_is_a_finding_and_no_comment():
    review = reviewed({}, kernel("k", SHUFFLE), patches=False)
    assert (len(review.problems), plan_comments(review).comments) == (1, ())


@pytest.fixture
def comments(monkeypatch):
    """Under a rule that wants each word such as `high_1` in upper case."""

    def findings(path, content):
        for match in re.finditer(r"(critical|high|note)_\d+", content.decode("latin-1")):
            line = content.count(b"\n", 0, match.start()) + 1
            at = Location(path, line, 1, line, 2, match[0])
            fix = (Edit(path, *match.span(), match[0].upper()),)
            yield Finding(match[1], Severity(match[1]), "", "", "", at, match[0], fix=fix)

    def plan(base, head, said=()):
        def scan(project, paths, *_):
            texts = [project.outline(path).view.live.encode("latin-1") for path in paths]
            return Scan(
                tuple(f for pair in zip(paths, texts, strict=True) for f in findings(*pair)), ()
            )

        monkeypatch.setattr(additions, "scan", scan)
        return plan_comments(reviewed(base, head), said).comments

    return plan


def test_only_the_worst_twenty_are_posted_however_often_it_is_asked(comments):
    head = "".join(f"high_{n};\n" for n in range(30)) + "note_1;\ncritical_1;\n"
    first = comments({}, head)
    assert [comment.line for comment in first] == [32, *range(1, MAX_COMMENTS)]
    assert comments({}, head, [comment.fingerprint for comment in first]) == ()


def test_a_note_gets_no_comment(comments):
    assert comments({}, "note_1;\n") == ()


def test_a_suggestion_spans_all_its_edits_and_holds_no_carriage_return(comments):
    (comment,) = comments({}, "top;\r\n\thigh_1; // é\r\nkept;\r\nhigh_1;\r\n")
    assert (comment.start_line, comment.line) == (2, 4)
    assert comment.suggestion.after == ("\tHIGH_1; // é".encode(), b"kept;", b"HIGH_1;")


def test_fixes_that_share_a_line_become_one_suggestion(comments):
    (comment,) = comments({}, "high_1 + critical_1;\n")
    assert comment.suggestion.after == (b"HIGH_1 + CRITICAL_1;",)
    assert [new.finding.rule for new in comment.findings] == ["critical", "high"]


GAP = "".join(f"line{n};\n" for n in range(10))


@pytest.mark.parametrize(
    ("base", "head"),
    [
        pytest.param(GAP, f"high_1;\n{GAP}high_1;\n", id="two hunks"),
        pytest.param({}, "high_1;\n" + "x;\n" * MAX_SUGGESTION_LINES + "high_1;\n", id="too long"),
        pytest.param({}, b"high_1; // caf\xe9\n", id="Latin-1"),
        pytest.param({}, b"\xef\xbb\xbfhigh_1;\n", id="BOM"),
        pytest.param({}, "high_1; // <!-- waveport:summary v1 -->\n", id="marker"),
    ],
)
def test_a_fix_that_github_could_not_apply_faithfully_is_only_shown(comments, base, head):
    (comment,) = comments(base, head)
    assert (comment.line, comment.start_line, comment.suggestion) == (1, None, None)
    assert all(b"HIGH_1" in rewrite.after[0] for rewrite in comment.patch)
    assert comment.patch


def test_a_bom_or_latin_1_elsewhere_leaves_the_suggestion(comments):
    (comment,) = comments({}, b"\xef\xbb\xbf// caf\xe9\nhigh_1;\n")
    assert (comment.line, comment.suggestion.after) == (2, (b"HIGH_1;",))


@pytest.mark.parametrize(("first", "second"), [("old", "new"), ("old", "other"), ("new", "other")])
def test_a_fault_in_another_file_is_not_taken_for_one_that_was_withdrawn(first, second):
    base = {"old.cu": kernel("old"), "other.cu": kernel("other")}
    (posted,) = plan_comments(reviewed(base, base | {f"{first}.cu": kernel("a", SHUFFLE)})).comments
    another = kernel("b", "v *= v;", "float w = __shfl_up_sync(0xffffffff, v, 2, 32);")
    plan = plan_comments(reviewed(base, base | {f"{second}.cu": another}), [posted.fingerprint])
    assert ([c.path for c in plan.comments], plan.fixed) == ([f"{second}.cu"], {posted.fingerprint})
