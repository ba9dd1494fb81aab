"""Reactions to both kinds of comment."""

from tests.fake_github.routes.apps import REPO
from tests.fake_github.routes.reviews import WRITE
from tests.fake_github.routing import Response, by_id, route

REACTIONS = "comments/{comment_id}/reactions"


def _react(request, comments):
    comment, content = by_id(comments, request.parameters["comment_id"]), request.body["content"]
    if content in comment.reactions:
        return {"content": content}
    comment.reactions.append(content)
    return Response({"content": content}, 201)


@route("reactions/create-for-issue-comment", "POST", f"{REPO}/issues/{REACTIONS}", WRITE)
def react_in_conversation(request):
    pull_requests = request.repository.pull_requests.values()
    return _react(request, [comment for pr in pull_requests for comment in pr.comments])


@route(
    "reactions/create-for-pull-request-review-comment", "POST", f"{REPO}/pulls/{REACTIONS}", WRITE
)
def react_in_thread(request):
    threads = [thread for pr in request.repository.pull_requests.values() for thread in pr.threads]
    return _react(request, [comment for thread in threads for comment in thread.comments])
