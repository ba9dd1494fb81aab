"""Pull requests and their files."""

from tests.fake_github import payloads
from tests.fake_github.routes.apps import REPO
from tests.fake_github.routing import Response, checked_body, found, require, route

PULL = f"{REPO}/pulls/{{pull_number}}"
MOST_FILES = 3000


@route("pulls/get", "GET", PULL, "pull_requests:read")
def get_pull_request(request):
    pr = request.pull_request
    files = pr.files().values()
    return payloads.pull_request(pr) | {
        "merged": False,
        "comments": len(pr.comments),
        "review_comments": sum(len(thread.comments) for thread in pr.threads),
        "changed_files": len(files),
        "additions": sum(file.count("+") for file in files),
        "deletions": sum(file.count("-") for file in files),
    }


@route("pulls/list", "GET", f"{REPO}/pulls", "pull_requests:read")
def list_pull_requests(request):
    repository, query = request.repository, request.query
    listed = [
        pr
        for pr in reversed(repository.pull_requests.values())
        if query.get("state", "open") in ("all", pr.state)
        and query.get("base") in (None, pr.base)
        and query.get("head") in (None, f"{pr.author if pr.fork else repository.owner}:{pr.branch}")
    ]
    return request.page(listed, payloads.pull_request)


@route("pulls/create", "POST", f"{REPO}/pulls", "pull_requests:write")
def create_pull_request(request):
    repository, body = request.repository, request.body
    head, base = body["head"], body["base"]
    require(repository.tip(head) and repository.tip(base), "A branch does not exist")
    others = [pr for pr in repository.pull_requests.values() if pr.state == "open"]
    require(all((pr.branch, pr.base) != (head, base) for pr in others), "It already exists")
    details = {
        "branch": head,
        "author": request.token.app.login,
        "body": checked_body(body["body"]),
    }
    pr = repository.add_pull_request(repository.tip(head), body["title"], base, **details)
    return Response(payloads.pull_request(pr), 201)


@route("pulls/update", "PATCH", PULL, "pull_requests:write")
def update_pull_request(request):
    pr = request.pull_request
    pr.body = checked_body(request.body["body"])
    return payloads.pull_request(pr)


@route("pulls/list-files", "GET", f"{PULL}/files", "pull_requests:read")
def list_files(request):
    files = list(request.pull_request.files().values())[:MOST_FILES]
    return request.page(files, lambda file: payloads.changed_file(request.repository, file))


@route(
    "repos/list-pull-requests-associated-with-commit",
    "GET",
    f"{REPO}/commits/{{commit_sha}}/pulls",
    "pull_requests:read",
)
def list_pull_requests_of_commit(request):
    repository = request.repository
    sha = found(repository.git.resolve(request.parameters["commit_sha"]))
    listed = [
        pr
        for pr in repository.pull_requests.values()
        if sha in pr.heads and pr.state == "open" and not pr.fork
    ]
    return request.page(listed, payloads.pull_request)
