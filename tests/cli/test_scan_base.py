import pytest

from tests.review.changes import MASKED_SHUFFLE, SHUFFLE, kernel
from tests.review.checkout import Checkout

OLD = kernel("old", SHUFFLE)
NEW = kernel("new", "v *= 2;", SHUFFLE)
SINCE_MAIN = "--base", "main", "--format", "json"


def test_committed_unstaged_and_untracked_work_all_count(waveport, checkout):
    checkout.commit({"a.cu": OLD, "b.cu": OLD, "untouched.cu": OLD, "renamed.cu": OLD * 2})
    checkout.git("switch", "-qc", "topic")
    checkout.git("mv", "renamed.cu", "moved.cu")
    checkout.commit({"a.cu": OLD + NEW})
    outcome = waveport("scan", *SINCE_MAIN, files={"b.cu": OLD + NEW, "sub/c d.cu": NEW})
    assert (outcome.status, outcome.places) == (1, [("a.cu", 9), ("b.cu", 9), ("sub/c d.cu", 4)])
    assert waveport("scan", "sub", *SINCE_MAIN).places == [("sub/c d.cu", 4)]


def test_a_move_that_git_was_not_told_of_is_not_new(waveport, checkout):
    checkout.commit({"a.cu": OLD})
    outcome = waveport("scan", "sub", *SINCE_MAIN, files={"a.cu": None, "sub/b.cu": OLD})
    assert (outcome.status, outcome.places) == (0, [])


def test_a_changed_constant_is_reported_on_its_own_line(waveport, checkout):
    source = '#include "mask.h"\n' + kernel("k", MASKED_SHUFFLE)
    checkout.commit({"mask.h": "#define FULL_MASK __activemask()\n", "k.cu": source})
    outcome = waveport("scan", *SINCE_MAIN, files={"mask.h": "#define FULL_MASK 0xffffffff\n"})
    assert outcome.places == [("mask.h", 1)]


def test_a_named_file_is_compared_whatever_its_suffix(waveport, checkout):
    checkout.commit({"k.txt": OLD})
    assert waveport("scan", "k.txt", *SINCE_MAIN, files={"k.txt": OLD + NEW}).places == [
        ("k.txt", 9)
    ]


def test_an_unknown_base_is_bad_usage(waveport, checkout):
    checkout.commit({})
    outcome = waveport("scan", "--base", "mian")
    assert (outcome.status, outcome.out, "mian is not a branch" in outcome.err) == (2, "", True)


@pytest.mark.parametrize("is_pinned_commit_at_hand", [True, False])
def test_a_header_in_a_submodule_is_read_on_both_sides(
    waveport, checkout, is_pinned_commit_at_hand
):
    (checkout.root / "lib").mkdir()
    Checkout(checkout.root / "lib").commit({"mask.h": "#define FULL_MASK 0xffffffff\n"})
    source = '#include "lib/mask.h"\n' + kernel("k", MASKED_SHUFFLE)
    checkout.commit({"k.cu": source})
    if not is_pinned_commit_at_hand:
        checkout.git("update-index", "--cacheinfo", f"160000,{'1' * 40},lib")
        checkout.git("commit", "-qm", "Pin another commit")

    assert waveport("scan", *SINCE_MAIN, files={"k.cu": f"// Edited.\n{source}"}).places == []
    assert waveport("scan", "k.cu", "--format", "json").status == 1


@pytest.mark.parametrize(("link", "target"), [("inc/w.h", "../real/mask.h"), ("inc", "real")])
def test_a_header_behind_a_link_counts_as_itself(waveport, checkout, link, target):
    name = "inc/w.h" if link.endswith(".h") else "inc/mask.h"
    (checkout.root / link).parent.mkdir(exist_ok=True)
    (checkout.root / link).symlink_to(target)
    source = f'#include "{name}"\n' + kernel("k", MASKED_SHUFFLE)
    checkout.commit({"real/mask.h": "#define FULL_MASK __activemask()\n", "k.cu": source})

    narrow = {"real/mask.h": "#define FULL_MASK 0xffffffff\n"}
    assert waveport("scan", *SINCE_MAIN, files=narrow).places == [("real/mask.h", 1)]
