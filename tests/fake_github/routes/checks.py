"""Check runs."""

from tests.fake_github import payloads
from tests.fake_github.records import CheckRun, now
from tests.fake_github.routes.apps import REPO
from tests.fake_github.routing import ApiError, Response, by_id, found, require, route

CHECK = f"{REPO}/check-runs/{{check_run_id}}"
CONCLUSIONS = {
    "action_required",
    "cancelled",
    "failure",
    "neutral",
    "skipped",
    "success",
    "timed_out",
}
BUTTON_LIMITS = {"label": 20, "description": 40, "identifier": 20}
MOST_BUTTONS = 3
MOST_ANNOTATIONS = 50
MOST_BYTES = 65_535


def _validate(body):
    require(body.get("conclusion", "success") in CONCLUSIONS, "Invalid conclusion")
    if body.get("status") == "completed" or "completed_at" in body:
        require("conclusion" in body, "A completed check run needs a conclusion")
    require(len(body.get("actions", [])) <= MOST_BUTTONS, "No more than 3 actions are allowed")
    for button in body.get("actions", []):
        for key, limit in BUTTON_LIMITS.items():
            require(0 < len(button.get(key, "")) <= limit, f"Only {limit} characters fit a {key}")
    if "output" in body:
        _validate_output(body["output"])


def _validate_output(output):
    require("title" in output and "summary" in output, "An output needs a title and a summary")
    for key in ("summary", "text"):
        require(len(output.get(key, "").encode()) <= MOST_BYTES, f"The {key} exceeds 65535 bytes")
    annotations = output.get("annotations", [])
    require(len(annotations) <= MOST_ANNOTATIONS, "No more than 50 annotations are allowed")
    for annotation in annotations:
        first, last = annotation["start_line"], annotation["end_line"]
        require(1 <= first <= last, "An annotation's lines are out of order")
        require(len(annotation.get("title", "")) <= 255, "An annotation's title is too long")
        require(len(annotation["message"].encode()) <= MOST_BYTES, "An annotation is too long")
        has_columns = annotation.keys() & {"start_column", "end_column"}
        require(first == last or not has_columns, "Columns are allowed on one line only")


def _apply(check, body):
    for key in ("name", "details_url", "external_id", "started_at", "actions"):
        setattr(check, key, body.get(key, getattr(check, key)))
    if "conclusion" in body:
        check.status, check.conclusion = "completed", body["conclusion"]
        check.completed_at = body.get("completed_at", now())
    elif check.status != "completed":  # a finished run is not reopened: create another
        check.status = body.get("status", check.status)
    if output := body.get("output"):
        check.title, check.summary = output["title"], output["summary"]
        check.text = output.get("text")
        check.annotations += output.get("annotations", [])
    if check.history[-1:] != [check.status]:
        check.history.append(check.status)


def _announce(request, action, check):
    shown = payloads.check_run(request.repository, check)
    request.github.announce(
        "check_run", action, request.repository, check.app.login, check_run=shown
    )


def _find(request):
    return by_id(request.repository.check_runs, request.parameters["check_run_id"])


@route("checks/create", "POST", f"{REPO}/check-runs", "checks:write")
def create_check(request):
    repository, body = request.repository, request.body
    _validate(body)
    sha = body["head_sha"]
    require(repository.git.resolve(sha) == sha, f"No commit found for SHA: {sha}")
    check = CheckRun(body["name"], sha, request.token.app)
    _apply(check, body)
    repository.check_runs.append(check)
    _announce(request, "created", check)
    if check.status == "completed":
        _announce(request, "completed", check)
    return Response(payloads.check_run(repository, check), 201)


@route("checks/update", "PATCH", CHECK, "checks:write")
def update_check(request):
    check = _find(request)
    if check.app is not request.token.app:
        raise ApiError(403, "A check run can only be modified by the GitHub App that created it")
    _validate(request.body)
    _apply(check, request.body)
    if "conclusion" in request.body:
        _announce(request, "completed", check)
    return payloads.check_run(request.repository, check)


@route("checks/get", "GET", CHECK, "checks:read")
def get_check(request):
    return payloads.check_run(request.repository, _find(request))


@route("checks/list-annotations", "GET", f"{CHECK}/annotations", "checks:read")
def list_annotations(request):
    return request.page(_find(request).annotations, dict)


@route("checks/list-for-ref", "GET", f"{REPO}/commits/{{ref}}/check-runs", "checks:read")
def list_checks(request):
    repository, query = request.repository, request.query
    sha = found(repository.git.resolve(request.parameters["ref"]))
    checks = [check for check in repository.check_runs if check.head_sha == sha]
    if query.get("filter", "latest") == "latest":
        checks = {(check.app, check.name): check for check in checks}.values()
    listed = [
        check
        for check in sorted(checks, key=lambda check: -check.id)
        if query.get("check_name") in (None, check.name)
        and query.get("status") in (None, check.status)
        and query.get("app_id") in (None, str(check.app.id))
    ]
    return request.page(listed, lambda check: payloads.check_run(repository, check), "check_runs")
