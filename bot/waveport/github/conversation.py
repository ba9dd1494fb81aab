"""Comments, reviews and threads. Anyone can copy a marker, so the readers return only our own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pydantic import Field

from waveport.github.api import Account, Api, Record
from waveport.github.errors import sorted_errors

_THREADS = """
query($owner: String!, $name: String!, $number: Int!, $cursor: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $cursor) {
        pageInfo { hasNextPage endCursor }
        nodes {
          id isResolved resolvedBy { login }
          comments(first: 1) { nodes { body author { login } } }
        }
      }
    }
  }
}"""
_RESOLVE = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { id } } }"
_REOPEN = "mutation($id: ID!) { unresolveReviewThread(input: {threadId: $id}) { thread { id } } }"


class Comment(Record):
    id: int
    body: str = ""
    user: Account | None = None
    in_reply_to_id: int | None = None
    path: str = ""  # of a line comment
    line: int | None = None  # in the head; None once the line has changed
    start_line: int | None = None


@dataclass(frozen=True)
class LineComment:
    path: str
    line: int
    start_line: int | None
    body: str


@dataclass(frozen=True)
class Thread:
    id: str
    body: str  # of the comment that opened it
    resolved: bool
    resolved_by_another: bool


class _Opening(Record):
    body: str
    author: Account | None = None


class _Openings(Record):
    nodes: list[_Opening]


class _Thread(Record):
    id: str
    resolved: bool = Field(alias="isResolved")
    resolver: Account | None = Field(None, alias="resolvedBy")
    comments: _Openings


async def our_comment(api: Api, number: int, marked: Callable[[str], object]) -> Comment | None:
    """Our first comment in the conversation whose body is `marked`."""
    comments = await our_comments(api, number, marked)
    return comments[0] if comments else None


async def our_comments(api: Api, number: int, marked: Callable[[str], object]) -> list[Comment]:
    return await _ours(api, f"/issues/{number}/comments", marked)


async def our_line_comments(
    api: Api, number: int, marked: Callable[[str], object]
) -> list[Comment]:
    """Those that open a thread, and replies."""
    return await _ours(api, f"/pulls/{number}/comments", marked)


async def _ours(api: Api, path: str, marked: Callable[[str], object]) -> list[Comment]:
    return [
        comment
        for comment in await api.pages(Comment, path)
        if marked(comment.body) and await api.identity.is_ours(comment.user)
    ]


async def write_comment(api: Api, number: int, body: str, over: Comment | None) -> Comment:
    if over is None:
        return await api.write(Comment, "POST", f"/issues/{number}/comments", body=body)
    if over.body != body:
        await api.write(Record, "PATCH", f"/issues/comments/{over.id}", body=body)
    return over.model_copy(update={"body": body})


async def post_reply(api: Api, number: int, thread: int | None, body: str) -> None:
    """`thread` is the id of the line comment that opened it, or None for the conversation."""
    path = f"/pulls/{number}/comments/{thread}/replies" if thread else f"/issues/{number}/comments"
    await api.write(Record, "POST", path, body=body)


async def edit_line_comment(api: Api, comment: Comment, body: str) -> None:
    if comment.body != body:
        await api.write(Record, "PATCH", f"/pulls/comments/{comment.id}", body=body)


async def react(api: Api, comment: int, content: str, *, on_a_line: bool) -> None:
    path = f"/{'pulls' if on_a_line else 'issues'}/comments/{comment}/reactions"
    await api.write(Record, "POST", path, content=content)


async def post_review(
    api: Api, number: int, commit: str, body: str, comments: Sequence[LineComment]
) -> None:
    """All or nothing: GitHub refuses the whole review for one line outside its diff."""
    drafts = [
        {"path": comment.path, "body": comment.body, "line": comment.line, "side": "RIGHT"}
        | ({"start_line": comment.start_line, "start_side": "RIGHT"} if comment.start_line else {})
        for comment in comments
    ]
    path = f"/pulls/{number}/reviews"
    await api.write(
        Record, "POST", path, commit_id=commit, event="COMMENT", body=body, comments=drafts
    )


async def our_threads(api: Api, number: int) -> list[Thread]:
    # GraphQL names an App with "[bot]" in some fields and without in others.
    login = await api.identity.login()
    names = {login, login.removesuffix("[bot]")}
    threads: list[Thread] = []
    cursor = None
    while True:
        answer = await api.query(_THREADS, number=number, cursor=cursor)
        page = answer["pullRequest"]["reviewThreads"]
        with sorted_errors():
            nodes = [_Thread.model_validate(node) for node in page["nodes"] if node]
        threads += (
            Thread(
                node.id,
                opening.body,
                node.resolved,
                node.resolver is not None and node.resolver.login not in names,
            )
            for node in nodes
            for opening in node.comments.nodes[:1]
            if opening.author and opening.author.login in names
        )
        if not page["pageInfo"]["hasNextPage"]:
            return threads
        cursor = page["pageInfo"]["endCursor"]


async def set_resolved(api: Api, thread: Thread, resolved: bool) -> None:
    await api.graphql(_RESOLVE if resolved else _REOPEN, id=thread.id)
