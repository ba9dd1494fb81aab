"""Comments in a pull request's conversation."""

from tests.fake_github import payloads
from tests.fake_github.routes.apps import REPO
from tests.fake_github.routes.reviews import READ, WRITE
from tests.fake_github.routing import Response, by_id, checked_body, route

CONVERSATION = f"{REPO}/issues/{{issue_number}}/comments"
COMMENT = f"{REPO}/issues/comments/{{comment_id}}"


def _find(request):
    pull_requests = request.repository.pull_requests.values()
    homes = {comment: pr for pr in pull_requests for comment in pr.comments}
    comment = by_id(homes, request.parameters["comment_id"])
    return homes[comment], comment


@route("issues/list-comments", "GET", CONVERSATION, READ)
def list_comments(request):
    pr = request.pull_request
    return request.page(pr.comments, lambda comment: payloads.issue_comment(pr, comment))


@route("issues/create-comment", "POST", CONVERSATION, WRITE)
def create_comment(request):
    pr = request.pull_request
    comment = pr.comment(checked_body(request.body.get("body")), by=request.token.app.login)
    return Response(payloads.issue_comment(pr, comment), 201)


@route("issues/update-comment", "PATCH", COMMENT, WRITE)
def update_comment(request):
    pr, comment = _find(request)
    comment.body = checked_body(request.body.get("body"))
    comment.edits += 1
    pr.announce_comment("edited", comment)
    return payloads.issue_comment(pr, comment)


@route("issues/delete-comment", "DELETE", COMMENT, WRITE)
def delete_comment(request):
    pr, comment = _find(request)
    pr.delete_comment(comment)
    return Response(status=204)
