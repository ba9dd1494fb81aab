"""Workflows, their runs, and artifacts."""

import re
import secrets
import time
from datetime import UTC, datetime

from tests.fake_github import payloads
from tests.fake_github.actions.run import WorkflowRun
from tests.fake_github.actions.workflow import find_workflow
from tests.fake_github.routes.apps import REPO
from tests.fake_github.routing import ApiError, Response, by_id, found, require, route

WORKFLOW = f"{REPO}/actions/workflows/{{workflow_id}}"
RUN = f"{REPO}/actions/runs/{{run_id}}"
DOWNLOAD_SECONDS = 60


def _workflow(request):
    """Only a workflow on the default branch is known."""
    repository = request.repository
    return found(find_workflow(repository, repository.tip(), request.parameters["workflow_id"]))


def _run(request):
    return by_id(request.repository.runs, request.parameters["run_id"])


def _within(moment, span):
    """GitHub's search syntax for dates, as far as `>=A`, `<=B` and `A..B`."""
    first, last = re.sub("^<=", "*..", re.sub("^>=(.*)", r"\1..*", span)).split("..")
    moment = datetime.fromisoformat(moment)
    return (first == "*" or _utc(first) <= moment) and (last == "*" or moment <= _utc(last))


def _utc(text):
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC)


@route("actions/get-workflow", "GET", WORKFLOW, "actions:read")
def get_workflow(request):
    return payloads.workflow(_workflow(request))


@route("actions/create-workflow-dispatch", "POST", f"{WORKFLOW}/dispatches", "actions:write")
def dispatch(request):
    repository, body, known = request.repository, request.body, _workflow(request)
    if "return_run_details" in body and not request.github.dispatch_returns_run:
        raise ApiError(422, 'Invalid request.\n\n"return_run_details" is not a permitted key.')
    branch = body["ref"].removeprefix("refs/heads/")
    require(repository.tip(branch), f"No ref found for: {body['ref']}")
    workflow = find_workflow(repository, repository.tip(branch), known.id)
    require(workflow, "Workflow does not have 'workflow_dispatch' trigger")
    inputs = workflow.accept_inputs(body.get("inputs", {}))
    run = WorkflowRun(repository, workflow, branch, inputs, request.token.app.login)
    run.enqueue()
    newer_api = request.headers.get("X-GitHub-Api-Version") == "2026-03-10"
    if request.github.dispatch_returns_run and (newer_api or body.get("return_run_details")):
        return {"workflow_run_id": run.id, "run_url": run.url, "html_url": run.html_url}
    return Response(status=204)


@route("actions/list-workflow-runs", "GET", f"{WORKFLOW}/runs", "actions:read")
def list_runs(request):
    workflow, query = _workflow(request), request.query
    runs = [
        run
        for run in reversed(request.repository.runs)
        if run.workflow.id == workflow.id
        and query.get("event") in (None, "workflow_dispatch")
        and query.get("status") in (None, run.status, run.conclusion)
        and query.get("branch") in (None, run.branch)
        and query.get("actor") in (None, run.actor)
        and query.get("head_sha") in (None, run.head_sha)
        and _within(run.created_at, query.get("created", "*..*"))
    ]
    return request.page(runs, payloads.workflow_run, "workflow_runs")


@route("actions/get-workflow-run", "GET", RUN, "actions:read")
def get_run(request):
    return payloads.workflow_run(_run(request))


@route("actions/cancel-workflow-run", "POST", f"{RUN}/cancel", "actions:write")
def cancel_run(request):
    run = _run(request)
    if run.status == "completed":
        raise ApiError(409, "Cannot cancel a workflow run that is completed.")
    run.cancel()
    return Response({}, 202)


@route("actions/list-workflow-run-artifacts", "GET", f"{RUN}/artifacts", "actions:read")
def list_artifacts(request):
    run = _run(request)
    listed = [each for each in run.artifacts if request.query.get("name") in (None, each.name)]
    return request.page(listed, lambda artifact: payloads.artifact(run, artifact), "artifacts")


@route(
    "actions/download-artifact",
    "GET",
    f"{REPO}/actions/artifacts/{{artifact_id}}/{{archive_format}}",
    "actions:read",
)
def download_artifact(request):
    artifacts = [artifact for run in request.repository.runs for artifact in run.artifacts]
    artifact = by_id(artifacts, request.parameters["artifact_id"])
    require(request.parameters["archive_format"] == "zip", "The archive format must be zip")
    if artifact.expired:
        raise ApiError(410, "Artifact has expired")
    path = f"/{secrets.token_hex()}"
    request.github.downloads[path] = (artifact, time.time() + DOWNLOAD_SECONDS)
    return Response(status=302, headers={"Location": request.github.storage_url + path})


def serve_download(request):
    """The storage behind the redirect. It is another origin, and must never see a token."""
    artifact, expires = request.github.downloads.get(request.path, (None, 0))
    if "Authorization" in request.headers:
        request.github.violations.append("A token followed the redirect to the artifact storage")
    if "Authorization" in request.headers or expires < time.time():
        return Response(b"AuthenticationFailed", 403)
    return Response(artifact.content, headers={"Content-Type": "application/zip"})
