from tests.review.changes import MASKED_SHUFFLE, SHUFFLE, kernel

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
