import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.fake_github.diffs import follow

RESOLVE = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { id } } }"
THREADS = """query($first: Int) { repository(owner: "acme", name: "kernels") {
  pullRequest(number: 1) { reviewThreads(first: $first) { pageInfo { hasNextPage }
    nodes { id comments(first: 1) { nodes { author { login } } } } } } } }"""


def review(api, *anchors, **fields):
    comments = [{"path": "k.cu", "body": "Look."} | anchor for anchor in anchors]
    body = {"event": "COMMENT", "body": "Review.", "comments": comments} | fields
    return api.post("pulls/1/reviews", json=body)


@pytest.mark.parametrize(
    "anchor",
    [
        {"line": 14},
        {"line": -1},
        {},
        {"line": 10, "path": "other.cu"},
        {"line": 10, "side": "UP"},
        {"line": 30, "start_line": 10},
        {"line": 10, "start_line": 10},
        {"line": 10, "body": "x" * 65_537},
    ],
    ids=lambda anchor: str(anchor)[:40],
)
@pytest.mark.slow
def test_one_bad_comment_loses_the_whole_review(pr, api, anchor):
    assert review(api, {"line": 10}, anchor).status_code == 422
    assert (pr.reviews, pr.threads) == ([], [])


def test_changed_and_context_lines_take_comments(pr, api):
    assert review(api, {"line": 13, "start_line": 7}, {"line": 30}).status_code == 200
    assert [(thread.start_line, thread.line) for thread in pr.threads] == [(7, 13), (None, 30)]


def test_a_file_without_a_patch_takes_no_comment(github, pr, api):
    github.patch_limit = 10
    assert review(api, {"line": 10}).status_code == 422


def test_a_pending_review_is_hidden_and_blocks_the_next(pr, api):
    api.post("pulls/1/reviews", json={"comments": [{"path": "k.cu", "line": 10, "body": "x"}]})
    assert pr.threads == []
    assert review(api, {"line": 10}).status_code == 422


def test_comments_have_a_body_of_limited_length(pr, api):
    assert review(api, body="").status_code == 422
    statuses = [
        api.post("issues/1/comments", json={"body": "x" * length}).status_code
        for length in (0, 65_536, 65_537)
    ]
    assert statuses == [422, 201, 422]


def test_a_thread_follows_its_line_until_that_changes(pr, api, numbered):
    review(api, {"line": 10}, {"line": 30})
    pr.push({"k.cu": numbered({1: "a\nb\nline 1\n", 10: "ten\n", 30: "again\n"})})

    listed = api.get("pulls/1/comments").json()
    assert [(each["line"], each["original_line"]) for each in listed] == [(12, 10), (None, 30)]


def test_a_review_of_an_older_commit_arrives_outdated(pr, api, numbered):
    older = pr.head_sha
    pr.push({"k.cu": numbered()})
    assert review(api, {"line": 10}).status_code == 422
    assert review(api, {"line": 10}, commit_id=older).status_code == 200
    assert pr.threads[0].outdated


@settings(
    max_examples=25,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.dictionaries(
        st.integers(1, 40), st.sampled_from(["", "x\n", "x\n{}", "{}x\ny\n"]), min_size=1
    )
)
def test_a_span_is_followed_exactly_when_it_survives_whole(github, numbered, edits):
    repository = github.repository
    old = numbered().splitlines()
    edited = numbered({n: edit.format(f"line {n}\n") for n, edit in edits.items()})
    commits = [repository.commit({"k.cu": text}) for text in (numbered(), edited)]
    change, new = repository.diff(*commits, context=0)["k.cu"], edited.splitlines()

    for first in range(1, 39):
        for length in (1, 3):
            span = old[first - 1 : first - 1 + length]
            places = [(n + 1, n + length) for n in range(len(new)) if new[n : n + length] == span]
            assert follow(change, first, first + length - 1) == next(iter(places), None)


def test_a_suggestion_replaces_its_whole_lines(pr, api, numbered):
    review(api, {"start_line": 9, "line": 10, "body": "Try:\n````suggestion\n```\n````\n"})
    pr.apply_suggestion(pr.threads[0])
    assert pr.read("k.cu") == numbered({9: "", 10: "```\n", 30: "thirty\n"})


def test_threads_are_paged_and_resolved_through_graphql(github, pr, api):
    def ask(query, **variables):
        return api.post(
            f"{github.url}/graphql", json={"query": query, "variables": variables}
        ).json()

    review(api, {"line": 10}, {"line": 30})
    assert ask(THREADS, first=101)["errors"][0]["type"] == "EXCESSIVE_PAGINATION"
    page = ask(THREADS, first=1)["data"]["repository"]["pullRequest"]["reviewThreads"]
    (thread,) = page["nodes"]
    assert page["pageInfo"]["hasNextPage"]
    assert thread["comments"]["nodes"] == [{"author": {"login": "waveport"}}]

    github.app.permissions["contents"] = "read"
    assert ask(RESOLVE, id=thread["id"])["errors"][0]["type"] == "FORBIDDEN"
    assert not pr.threads[0].resolved

    github.app.permissions["contents"] = "write"
    assert "errors" not in ask(RESOLVE, id=thread["id"])
    assert [thread.resolved_by for thread in pr.threads] == ["waveport[bot]", None]
