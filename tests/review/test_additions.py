import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.review.changes import (
    MASKED_SHUFFLE,
    NARROW_BALLOT,
    SAFE_SHUFFLE,
    SHUFFLE,
    anchors,
    kernel,
    reviewed,
)
from waveport.policy import Policy
from waveport.review import additions
from waveport.review.review import review_change
from waveport.trees.change import Change, ChangedFile

MASK = "#define FULL_MASK 0xffffffff\n"
WIDE_MASK = "#define FULL_MASK __activemask()\n"
CLEAN = kernel("scale", "v *= 2;", "v += 1;", "v -= 3;", "v /= 4;")
BUGGY = kernel("pair_sum", SHUFFLE)


@pytest.fixture(params=[True, False], ids=["patch", "blobs"])
def added(request):
    return lambda base, head, **how: anchors(reviewed(base, head, patches=request.param, **how))


def test_a_new_file_is_all_new(added):
    assert added({}, BUGGY) == [("k.cu", 3)]


@pytest.mark.parametrize(
    "edit",
    [
        pytest.param(lambda code: CLEAN + code, id="shifted"),
        pytest.param(lambda code: code.replace("\n", "\r\n"), id="crlf"),
        pytest.param(lambda code: code.replace("  ", "\t").replace(", ", ",\n"), id="reformatted"),
        pytest.param(lambda code: code.replace(";", "; // why"), id="commented"),
        pytest.param(lambda code: code.replace("pair_sum", "add").replace("count", "n"), id="fn"),
        pytest.param(lambda code: code.replace(" v", " sum").replace("votes", "m"), id="variable"),
        pytest.param(
            lambda code: code.replace("v, 1", "v * 2, 1").replace("> 0", "< 9"), id="edit"
        ),
        pytest.param(lambda code: "", id="emptied"),
    ],
)
@pytest.mark.parametrize("code", [BUGGY, NARROW_BALLOT], ids=["shuffle", "ballot"])
def test_an_old_fault_is_not_new(added, code, edit):
    assert added({}, code)
    assert added(code, edit(code)) == []


def test_nor_is_one_that_moved(added):
    assert added(BUGGY + CLEAN, CLEAN + BUGGY) == []
    assert added({"a.cu": BUGGY + CLEAN}, {"a.cu": CLEAN, "b.cu": BUGGY}) == []
    assert added({"a.cu": BUGGY}, {"b.cu": CLEAN + BUGGY}, renamed={"b.cu": "a.cu"}) == []
    assert added({"a.cpp": BUGGY}, {"a.cu": BUGGY}, renamed={"a.cu": "a.cpp"}) == []


def test_nor_one_that_moved_and_was_renamed_at_once(added):
    renamed = NARROW_BALLOT.replace("votes", "mask").replace("count", "tally")
    assert added({"a.cu": NARROW_BALLOT}, {"b.cu": renamed}) == []


def test_nor_one_that_was_taken_out_into_a_function(added):
    helper = f"__device__ float add(float v) {{\n  {SHUFFLE}\n  return v;\n}}\n"
    assert added(BUGGY, helper + kernel("pair_sum", "v = add(v);")) == []


def test_a_second_copy_is_new(added):
    assert added(BUGGY, BUGGY + kernel("copy", SHUFFLE)) == [("k.cu", 8)]
    assert added(BUGGY, kernel("pair_sum", SHUFFLE, SHUFFLE)) == [("k.cu", 4)]
    assert added({"a.cu": BUGGY}, {"a.cu": BUGGY, "b.cu": BUGGY}) == [("b.cu", 3)]


def test_mending_one_fault_does_not_pay_for_another(added):
    head = kernel("pair_sum", SAFE_SHUFFLE) + CLEAN + kernel("other", SHUFFLE)
    assert added(BUGGY + CLEAN, head) == [("k.cu", 16)]


def test_a_new_use_of_an_old_bad_constant_is_new_and_the_old_use_is_left_out():
    base = MASK + kernel("first", MASKED_SHUFFLE)
    review = reviewed(base, base + kernel("second", MASKED_SHUFFLE))
    assert anchors(review) == [("k.cu", 9)]
    assert review.problems[0].finding.repeats == ()


def including(header, count):
    sources = {f"{n}.cu": '#include "mask.h"\n' + kernel("k", MASKED_SHUFFLE) for n in range(count)}
    return {"mask.h": header, **sources}


def test_a_header_that_breaks_untouched_files_gets_one_finding_on_its_own_line():
    review = reviewed(including(WIDE_MASK, 2), including(MASK, 2))
    assert anchors(review) == [("mask.h", 1)]
    related = {(at.path, at.line) for at in review.problems[0].anchored.related}
    assert related == {("0.cu", 4), ("1.cu", 4)}


def test_a_fault_is_traced_through_definitions_to_the_one_that_changed():
    def tree(bits):
        source = kernel("k", "mask_t m = __ballot(v > 0);", "v = m;")
        return {
            "a_namesake.h": f"using bits_t = {bits};\n",
            "bits.h": f"#pragma once\nusing bits_t = {bits};\n",
            "k.cu": f'#include "bits.h"\ntypedef bits_t mask_t;\n{source}',
        }

    assert anchors(reviewed(tree("unsigned long long"), tree("unsigned"))) == [("bits.h", 2)]


@pytest.mark.parametrize(
    ("definition", "line"),
    [
        ("using bits_t =\n    BITS;", 2),
        ("/* one\n two */ typedef BITS other_t, bits_t;", 2),
        ("#define bits_t \\\n    BITS", 2),
    ],
)
def test_a_definition_is_traced_however_it_is_laid_out(definition, line):
    def text(bits):
        source = kernel("k", "using mask_t = bits_t;", "mask_t m = __ballot(v > 0);", "v = m;")
        return f"{definition.replace('BITS', bits)}\n{source}"

    assert anchors(reviewed(text("unsigned long long"), text("unsigned"))) == [("k.cu", line)]


def test_a_header_edit_does_not_revive_its_includers_old_faults(added):
    assert added(including(MASK, 2), including(f"#pragma once\n{MASK}", 2)) == []
    renamed = {p: code.replace("FULL_MASK", "ALL") for p, code in including(MASK, 2).items()}
    assert added(including(MASK, 2), renamed) == []


def test_includers_past_the_limit_are_counted(monkeypatch):
    monkeypatch.setattr(additions, "MAX_INCLUDERS", 2)
    review = reviewed(including(WIDE_MASK, 5), including(MASK, 5))
    assert (len(review.gpu_files), review.includers_left_out) == (3, 3)  # with the header


def test_a_fault_that_a_deletion_exposes_has_no_anchor():
    review = reviewed(f"#ifndef __HIP_PLATFORM_AMD__\n{BUGGY}#endif\n", BUGGY)
    assert [(new.anchor, new.finding.at.line) for new in review.problems] == [(None, 3)]


def test_a_file_that_cannot_be_analysed_is_skipped_and_the_rest_reviewed():
    review = reviewed({}, {"junk.cu": b"\0\1\2\n", "k.cu": BUGGY})
    assert ([each.path for each in review.skipped], anchors(review)) == (["junk.cu"], [("k.cu", 3)])


def test_where_the_base_cannot_be_analysed_only_written_lines_count():
    assert anchors(reviewed(f"{BUGGY}// \0\n", BUGGY + kernel("new", SHUFFLE))) == [("k.cu", 8)]


def test_excluded_and_deleted_files_add_nothing():
    policy = Policy(exclude=("vendor/**",))
    review = reviewed({"old.cu": NARROW_BALLOT}, {"vendor/k.cu": BUGGY}, policy=policy)
    assert (review.findings, review.gpu_files) == ((), ("old.cu",))


def test_a_change_without_gpu_files_reads_nothing():
    change = Change(None, None, (ChangedFile("README.md", "README.md"),))
    assert review_change(change, Policy()).gpu_files == ()


FUNCTIONS = [BUGGY, CLEAN, NARROW_BALLOT, kernel("twice", SHUFFLE, "v *= v;", SHUFFLE)]


@settings(max_examples=25)
@given(st.permutations(FUNCTIONS), st.integers(0, len(FUNCTIONS)))
def test_no_order_or_split_of_old_functions_is_new(order, cut):
    head = {"k.cu": "".join(order[:cut]), "split.cu": "".join(order[cut:])}
    assert anchors(reviewed("".join(FUNCTIONS), head)) == []


@pytest.mark.parametrize("new_name", [None, "shim.h"])
def test_files_that_relied_on_a_header_that_is_gone_are_scanned_again(new_name):
    shim = "#define __shfl_xor_sync(mask, v, lane, width) __shfl_xor(v, lane, width)\n"
    kept = {"k.cu": '#include "gpu.h"\n' + BUGGY, "gpu.h": '#include "compat.h"\n', "old.cu": BUGGY}
    moved = {new_name: shim} if new_name else {}
    review = reviewed(
        kept | {"compat.h": shim}, kept | moved, renamed=dict.fromkeys(moved, "compat.h")
    )
    assert (anchors(review), review.problems[0].anchor) == ([("k.cu", 4)], None)


def test_an_ignore_comment_works_on_the_header_line_that_got_the_comment():
    base = {"mask.h": WIDE_MASK, "k.cu": '#include "mask.h"\n' + kernel("k", MASKED_SHUFFLE)}

    def ignoring(rule):
        return reviewed(base, base | {"mask.h": f"// waveport: ignore[{rule}]\n{MASK}"})

    assert anchors(ignoring("inline-ptx")) == [("mask.h", 2)]
    silenced = ignoring("sync-mask-32bit")
    assert (anchors(silenced), [m.path for m in silenced.facts.new_ignores]) == ([], ["mask.h"])
