import json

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


def test_a_range_is_replayed_with_progress_and_given_as_json(waveport, checkout):
    checkout.commit({"a.cu": NARROW_BALLOT}, "Before")
    checkout.git("tag", "v1")
    checkout.commit({"src/b.cu": kernel("k", SHUFFLE)}, "Inside, café")
    checkout.commit({"c.cu": NARROW_BALLOT}, "Elsewhere")
    checkout.git("tag", "v2")
    checkout.commit({"d.cu": kernel("k", SHUFFLE)}, "After")
    checkout.git("config", "i18n.logOutputEncoding", "ISO-8859-1")
    outcome = waveport("replay", "src", "v1..v2", "--format", "json")
    assert [
        (commit["subject"], [finding["path"] for finding in commit["findings"]])
        for commit in json.loads(outcome.out)["commits"]
    ] == [("Elsewhere", []), ("Inside, café", ["src/b.cu"])]
    assert [line[:13] for line in outcome.err.splitlines()] == ["Commit 1 of 2", "Commit 2 of 2"]


def test_an_unknown_revision_is_named(waveport, checkout):
    checkout.commit({"a.cu": NARROW_BALLOT})
    outcome = waveport("replay", "v9..HEAD")
    assert (outcome.status, "v9 is not a branch, tag or commit" in outcome.err) == (2, True)
