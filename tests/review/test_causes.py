"""One cause gets one comment, however many files and lines it shows in."""

from collections import defaultdict
from pathlib import Path

import pytest

from tests.handlers.material import NARROW_BALLOT as BALLOT
from tests.review.changes import anchors, kernel, reviewed
from tests.rules.labelled import CASES, sources
from waveport.findings import apply_edits
from waveport.report.review.comment import comment_body, fingerprints_in, rule_in
from waveport.review.comments import Plan, plan_comments

LANES = "#define LANES warpSize\n"
USER = '#include "lanes.h"\n' + kernel("k", "__shared__ float part[LANES];")
PTX = '__device__ void wait() { asm volatile("bar.sync 0;"); }\n'


def copies(source, count):
    return {f"{n}.cu": source for n in range(count)}


def comments_on(head, base=None):
    return plan_comments(reviewed(base or {}, head)).comments


def released_comments():
    posted = defaultdict(list)
    for line in Path(__file__).with_name("released_comments.txt").read_text().splitlines()[1:]:
        case, rule, fingerprint = line.split()
        posted[case].append((rule, fingerprint))
    return [pytest.param(c, posted[c.name], id=c.name) for c in CASES if c.name in posted]


def test_a_macro_that_breaks_many_files_gets_one_comment_that_lists_them():
    (comment,) = comments_on({"lanes.h": LANES, **copies(USER, 8)})
    assert (comment.path, comment.line) == ("lanes.h", 1)
    assert all(f"`{n}.cu:4`" in comment_body(comment) for n in range(8))


def test_new_uses_of_an_old_macro_get_one_comment_on_a_written_line():
    base = {"lanes.h": LANES}
    assert anchors(reviewed(base, base | copies(USER, 2))) == [("0.cu", 4)]


def test_one_block_size_is_one_cause_however_many_kernels_it_starts():
    body = (
        "(float* x, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) x[i] = 0; }"
    )
    kernels = "".join(f"__global__ void {name}{body}\n" for name in "ab")
    launches = "".join(f"  {name}<<<n / size + 1, size>>>(x, n);\n" for name in "ab")
    source = f"{kernels}void run(float* x, int n) {{\n  const int size = 32;\n{launches}}}\n"
    (comment,) = comments_on(source)
    assert len(comment.about.finding.parts) == 2


def test_two_macros_are_two_causes():
    head = {"lanes.h": LANES, "0.cu": USER, "1.cu": USER.replace('#include "lanes.h"\n', LANES)}
    assert len(comments_on(head)) == 2


def test_a_fifth_copy_makes_an_idiom():
    assert len(comments_on(copies(BALLOT, 4))) == 4
    (comment,) = comments_on(copies(BALLOT, 5))
    assert comment.suggestion
    assert "`waveport scan --fix` mends the other places too" in comment_body(comment)


def test_the_comment_on_an_idiom_stands_until_its_last_copy_is_mended():
    head = copies(BALLOT, 5)
    said = [comment.fingerprint for comment in comments_on(head)]
    for path in list(head):
        assert plan_comments(reviewed({}, head), said) == Plan((), frozenset())
        head[path] = kernel("count_positive")
    assert plan_comments(reviewed({}, head), said).fixed == set(said)


def test_a_copy_that_joins_commented_ones_repeats_nothing():
    said = [comment.fingerprint for comment in comments_on(copies(BALLOT, 2))]
    assert plan_comments(reviewed({}, copies(BALLOT, 5)), said) == Plan((), frozenset())


@pytest.mark.parametrize(("case", "posted"), released_comments())
def test_what_the_first_release_posted_is_neither_repeated_nor_called_fixed(case, posted):
    review = reviewed({}, sources(case))
    plan = plan_comments(review, [fingerprint for _, fingerprint in posted])
    repeated = {new.finding.rule for comment in plan.comments for new in comment.findings}
    assert repeated.isdisjoint(rule for rule, _ in posted)
    found = {new.finding.rule for new in review.problems}
    assert plan.fixed.isdisjoint(fingerprint for rule, fingerprint in posted if rule in found)


def test_two_findings_on_a_line_share_a_comment_and_a_suggestion_that_mends_both():
    wrong = "(keep); int other = __shfl_xor(0xffffffff, i, 1);"
    source = f"#ifdef __HIPCC__\n{BALLOT.replace('(keep);', wrong)}#endif\n"
    (comment,) = comments_on(source)
    body = comment_body(comment)
    assert fingerprints_in(body) == [new.fingerprint for new in comment.findings]
    assert (len(comment.findings), rule_in(body)) == (2, comment.about.finding.rule)

    edits = [edit for new in comment.findings for edit in new.finding.fix]
    mended = apply_edits(source.encode(), edits)
    assert b"\n".join(comment.suggestion.after) in mended
    assert reviewed({}, mended).problems == ()


def test_a_fix_for_only_one_of_them_is_shown_and_not_suggested():
    (comment,) = comments_on(BALLOT.replace("(keep);", '(keep); asm("bar.sync 0;");'))
    assert (len(comment.findings), comment.suggestion) == (2, None)
    assert "This mends only lane-mask-truncated" in comment_body(comment)


def test_where_nothing_says_that_amd_builds_the_file_the_exclude_line_is_offered():
    (comment,) = comments_on({"src/wait.cu": PTX})
    assert '`exclude = ["src/wait.cu"]`' in comment_body(comment)
    assert "once it is merged" in comment_body(comment)


def test_one_library_is_one_cause_and_the_line_names_each_file():
    (comment,) = comments_on(copies("#include <cudnn.h>\n", 2))
    assert '`exclude = ["/0.cu", "/1.cu"]`' in comment_body(comment)


@pytest.mark.parametrize(
    "head",
    [{"k.hip": PTX}, {"k.cu": f"#ifdef USE_ROCM\n#endif\n{PTX}"}, {"k.cu": BALLOT}],
    ids=["HIP source", "has an AMD branch", "portable but for a fault"],
)
def test_elsewhere_it_is_not(head):
    (comment,) = comments_on(head)
    assert "exclude" not in comment_body(comment)
