"""Reviews and comments on lines."""

from tests.fake_github import payloads
from tests.fake_github.records import Comment, Review
from tests.fake_github.routes.apps import REPO
from tests.fake_github.routes.pulls import PULL
from tests.fake_github.routing import Response, by_id, checked_body, require, route

READ, WRITE = "pull_requests:read", "pull_requests:write"
STATES = {
    None: "PENDING",
    "COMMENT": "COMMENTED",
    "APPROVE": "APPROVED",
    "REQUEST_CHANGES": "CHANGES_REQUESTED",
}


def _threads_by_comment(pr):
    return {comment: thread for thread in pr.threads for comment in thread.comments}


def _shown(pr, comment):
    return payloads.review_comment(pr, _threads_by_comment(pr)[comment], comment)


@route("pulls/list-reviews", "GET", f"{PULL}/reviews", READ)
def list_reviews(request):
    pr = request.pull_request
    return request.page(pr.reviews, lambda review: payloads.review(pr, review))


@route("pulls/create-review", "POST", f"{PULL}/reviews", WRITE)
def create_review(request):
    pr, body, author = request.pull_request, request.body, request.token.app.login
    require(body.get("event") in STATES, "Event is not included in the list")
    require(
        not any(each.author == author and each.state == "PENDING" for each in pr.reviews),
        "User can only have one pending review per pull request",
    )
    state, commit = STATES[body.get("event")], body.get("commit_id", pr.head_sha)
    require(commit in pr.heads, "The commit is not part of the pull request")
    if body.get("body") or state in ("COMMENTED", "CHANGES_REQUESTED"):
        checked_body(body.get("body"))
    review = Review(body.get("body", ""), author, commit, state)
    threads = [
        pr.draft_thread(
            each, Comment(checked_body(each.get("body")), author, review_id=review.id), commit
        )
        for each in body.get("comments", [])
    ]
    # Nothing was written before here, so one bad anchor loses the whole review.
    pr.reviews.append(review)
    for thread in threads if state != "PENDING" else ():
        review.comments += thread.comments
        pr.add_thread(thread)
    return payloads.review(pr, review)


@route("pulls/list-comments-for-review", "GET", f"{PULL}/reviews/{{review_id}}/comments", READ)
def list_comments_of_review(request):
    pr = request.pull_request
    review = by_id(pr.reviews, request.parameters["review_id"])
    return request.page(review.comments, lambda comment: _shown(pr, comment))


@route("pulls/list-review-comments", "GET", f"{PULL}/comments", READ)
def list_review_comments(request):
    pr = request.pull_request
    comments = sorted(_threads_by_comment(pr), key=lambda comment: comment.id)
    return request.page(comments, lambda comment: _shown(pr, comment))


@route("pulls/create-review-comment", "POST", f"{PULL}/comments", WRITE)
def create_review_comment(request):
    pr, body = request.pull_request, request.body
    if "in_reply_to" in body:
        return _reply(request, body["in_reply_to"])
    comment = Comment(checked_body(body.get("body")), request.token.app.login)
    pr.add_thread(pr.draft_thread(body, comment, body["commit_id"]))
    return Response(_shown(pr, comment), 201)


@route(
    "pulls/create-reply-for-review-comment",
    "POST",
    f"{PULL}/comments/{{comment_id}}/replies",
    WRITE,
)
def create_reply(request):
    return _reply(request, request.parameters["comment_id"])


def _reply(request, comment_id):
    pr = request.pull_request
    firsts = {thread.comments[0]: thread for thread in pr.threads}
    body = checked_body(request.body.get("body"))
    reply = pr.reply(firsts[by_id(firsts, comment_id)], body, by=request.token.app.login)
    return Response(_shown(pr, reply), 201)


@route("pulls/update-review-comment", "PATCH", f"{REPO}/pulls/comments/{{comment_id}}", WRITE)
def update_review_comment(request):
    pull_requests = request.repository.pull_requests.values()
    homes = {comment: pr for pr in pull_requests for comment in _threads_by_comment(pr)}
    comment = by_id(homes, request.parameters["comment_id"])
    comment.body = checked_body(request.body.get("body"))
    comment.edits += 1
    return _shown(homes[comment], comment)
