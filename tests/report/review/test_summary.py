from dataclasses import replace

from inline_snapshot import snapshot

from tests.review.changes import NARROW_BALLOT, SHUFFLE, kernel, reviewed
from waveport.findings import Edit, Severity
from waveport.policy import Policy
from waveport.report.markdown import MAX_BODY_BYTES
from waveport.report.review.summary import is_summary, review_check, summary_body
from waveport.review.explanation import Explanation, Unexplained
from waveport.vendors.targets import TARGETS

BLOBS = "https://github.com/acme/kernels/blob/abc"


def test_a_summary_is_short():
    review = reviewed({}, NARROW_BALLOT)
    (new,) = review.findings
    plain = replace(new, finding=replace(new.finding, title="This mask loses lanes"))
    explanation = Explanation("`count` counts positive inputs.", "memory-bound")
    body = summary_body(replace(review, findings=(plain,)), explanation, commit="abcdef0123")
    assert body == snapshot("""\
<!-- waveport:summary v1 -->
### waveport: 1 new finding for MI300X (critical)

**To do:** Mend `k.cu:2` by hand. Keep the mask in `unsigned long long`, with `__popcll`, `__ffsll` and `1ull << lane`.

| Severity | Where | Finding |
| --- | --- | --- |
| critical | `k.cu:2` | This mask loses lanes |

<!-- waveport:kernels:1 {"rows":[{"name":"count","file":"056bf085","findings":1}]} -->

| Changed kernel | Read | Compiled for AMD | Emulated | Run on a GPU |
| --- | --- | --- | --- | --- |
| `count` | **1 finding** | no | no | no |

<!-- waveport:kernels:end -->

> **From a language model:** `count` counts positive inputs. <!-- waveport:estimate -->Estimate: memory-bound, so MI300X's bandwidth (5.3 TB/s against an H100's 3.35) may make it up to 1.6× as fast.<!-- waveport:estimate:end -->

<details><summary>About the change</summary>

- **Change:** +4 -0 lines in 1 GPU file; complexity 2/10
- **Kernels:** `count`
- **CUDA APIs:** `__ballot`
- **Wave width:** `k.cu:2` can go wrong at run time
- **Porting difficulty:** medium (1 finding has no ready fix)

</details>

<sub>Reviewed abcdef0.</sub>\
""")  # noqa: E501
    assert is_summary(body)


def test_notes_are_counted_apart_from_findings():
    review = reviewed({}, NARROW_BALLOT)
    (new,) = review.findings
    high, note = (
        replace(new, finding=replace(new.finding, severity=severity))
        for severity in (Severity.HIGH, Severity.NOTE)
    )
    mixes = (new, note, note), (new, high), (note,)
    assert [review_check(replace(review, findings=mix)).title for mix in mixes] == [
        "1 new finding for MI300X (critical), and 2 notes",
        "2 new findings for MI300X (1 critical, 1 high)",
        "No new finding for MI300X, only 1 note",
    ]
    shown = ["lists the notes" in summary_body(replace(review, findings=mix)) for mix in mixes]
    assert shown == [True, False, True]


def test_a_note_can_be_read_in_the_check():
    review = reviewed({}, NARROW_BALLOT)
    (new,) = review.findings
    note = replace(new.finding, severity=Severity.NOTE, demoted="AMD never builds this file")
    summary = review_check(replace(review, findings=(replace(new, finding=note),))).summary
    notes = summary.partition("<details><summary>1 note</summary>")[2]
    assert "`k.cu:2`" in notes and "(lane-mask-truncated)" in notes
    assert "It is only a note: AMD never builds this file." in notes


def test_no_speed_is_estimated_for_code_that_does_not_build():
    body = summary_body(reviewed({}, kernel("k", SHUFFLE)), Explanation("It sums.", "memory-bound"))
    assert "It sums." in body and "Estimate" not in body


def test_it_leads_with_the_ready_fix_and_offers_the_command_only_where_it_can_push():
    review = reviewed({}, kernel("k", SHUFFLE))
    (new,) = review.findings
    fixable = replace(new, finding=replace(new.finding, fix=(Edit("k.cu", 0, 0, ""),)))
    leads = [
        summary_body(replace(review, findings=(fixable,)), takes_commits=takes).split("\n\n")[1]
        for takes in (True, False)
    ]
    place = f"`k.cu:{new.anchored.at.line}`"
    assert leads == [
        f"**To do:** Apply the ready fix at {place}, or comment `/port fix`.",
        f"**To do:** Apply the ready fix at {place}.",
    ]


def test_a_long_path_is_shortened_only_where_a_link_holds_all_of_it():
    path = f"{'folder/' * 9}include/k.cu"
    review = reviewed({}, {path: NARROW_BALLOT})
    assert f"[`…/include/k.cu:2`]({BLOBS}/{path}#L2)" in summary_body(review, blob_url=BLOBS)
    assert f"`{path}:2`" in summary_body(review)


def test_a_build_error_is_not_called_a_fault_at_run_time():
    assert "**Wave width:** causes 1 build error\n" in summary_body(
        reviewed({}, kernel("k", SHUFFLE))
    )


def test_a_failed_model_is_admitted_and_no_estimate_invented():
    body = summary_body(reviewed({}, NARROW_BALLOT), Unexplained("the model refused"))
    assert "The scanner's facts alone: the model refused." in body
    assert "-bound" not in body


def test_the_check_fails_only_when_asked_to():
    def conclusion(code, **policy):
        return review_check(reviewed({}, code, policy=Policy(**policy))).conclusion

    assert conclusion(NARROW_BALLOT) == "neutral"
    assert conclusion(NARROW_BALLOT, fail_on=Severity.CRITICAL) == "failure"
    assert conclusion(kernel("k"), fail_on=Severity.MEDIUM) == "success"


def test_the_check_names_what_it_skipped():
    check = review_check(reviewed({}, {"junk.cu": b"\0\n"}))
    assert check.title == "No new finding for MI300X; 1 file skipped"
    assert "- `junk.cu`: holds NUL bytes" in check.summary
    assert "no problem found" not in check.summary


def test_a_flood_of_findings_fits_and_keeps_its_facts():
    files = {f"{'é' * 60}/{n}.cu": NARROW_BALLOT.replace("> 0", f"> {n}") for n in range(60)}
    body = summary_body(reviewed({}, files), blob_url=BLOBS)
    assert len(body.encode()) < MAX_BODY_BYTES
    assert "<details><summary>55 more</summary>" in body
    assert "Porting difficulty" in body


def test_the_figures_of_an_mi300x_are_left_out_where_it_is_no_target():
    code = NARROW_BALLOT + "void split(float* x) { ncclAllGather(x); }\n"
    explanation = Explanation("It counts.", "memory-bound")
    usual, radeon = (
        summary_body(reviewed({}, code, policy=Policy((TARGETS[name],))), explanation)
        for name in ("gfx942", "gfx1100")
    )
    assert "192 GB" in usual and "5.3 TB/s" in usual
    assert "MI300X" not in radeon and "Estimate: memory-bound." in radeon


def test_with_no_gpu_file_left_no_missing_explanation_is_excused():
    assert "facts alone" not in summary_body(reviewed({}, {}), Unexplained("no function"))
