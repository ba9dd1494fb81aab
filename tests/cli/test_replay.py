from tests.review.changes import NARROW_BALLOT, SHUFFLE, kernel


def test_each_finding_is_shown_under_the_commit_that_added_it(waveport, checkout):
    checkout.commit({"a.cu": NARROW_BALLOT}, "Count votes")
    checkout.commit({"README.md": "Hello\n"}, "Write docs")
    checkout.commit({"a.cu": NARROW_BALLOT + kernel("k", SHUFFLE)}, "Add a shuffle")
    checkout.commit({"b.cu": kernel("clean")}, "Add a clean kernel")
    outcome = waveport("replay")
    parts = "Add a shuffle", "sync-mask-32bit", "Count votes", "lane-mask-truncated"
    positions = [outcome.out.rindex(part) for part in parts]
    assert (outcome.status, positions, "clean kernel" in outcome.out) == (
        0,
        sorted(positions),
        False,
    )
    assert outcome.out.endswith(
        "Of 4 commits, 3 changed GPU code and 2 would have drawn findings: 2 critical.\n"
    )
    assert "Count votes" not in waveport("replay", "-n", "3").out


def test_it_needs_a_repository(waveport):
    outcome = waveport("replay")
    assert (outcome.status, "needs a git repository" in outcome.err) == (2, True)


def test_it_needs_a_commit(waveport, checkout):
    outcome = waveport("replay")
    assert (outcome.status, outcome.err) == (2, "waveport: this branch has no commit yet\n")
