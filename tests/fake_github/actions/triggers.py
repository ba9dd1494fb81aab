"""The workflows that an event on a pull request queues. They are read from the default branch."""

from tests.fake_github.actions.run import WorkflowRun
from tests.fake_github.actions.runner import ACTIONS_APP
from tests.fake_github.actions.workflow import FOLDER, find_workflow

USUAL_TYPES = {
    "pull_request": ["opened", "synchronize", "reopened"],
    "issue_comment": ["created", "edited", "deleted"],
    "pull_request_review_comment": ["created", "edited", "deleted"],
    "merge_group": ["checks_requested"],
    "workflow_run": ["requested", "completed"],
}


def starts_workflows(event, payload):
    if event == "merge_group" and payload["action"] == "destroyed":
        return False
    return event in USUAL_TYPES and payload["sender"]["login"] != ACTIONS_APP.login


def triggered_run(repository, workflow, event, payload):
    run = WorkflowRun(repository, workflow, "main", {}, payload["sender"]["login"])
    run.event_name = event
    run.event = {key: value for key, value in payload.items() if key != "installation"}
    if "pull_request" in payload:
        pr = repository.pull_requests[payload["pull_request"]["number"]]
        run.head_sha = repository.git.merge(repository.tip(pr.base), pr.head_sha)
        run.read_only = pr.fork
    if "merge_group" in payload:
        run.head_sha = payload["merge_group"]["head_sha"]
    return run


def start_workflows(repository, event, payload):
    if not starts_workflows(event, payload):
        return
    for path in repository.git.entries(repository.tip()):
        folder, _, name = path.rpartition("/")
        workflow = folder == FOLDER and find_workflow(repository, repository.tip(), name)
        triggers = workflow.document[True] if workflow else {}  # YAML 1.1 reads `on` as true
        if event in triggers:
            settings = (isinstance(triggers, dict) and triggers[event]) or {}
            if event == "workflow_run" and payload["workflow"]["name"] not in settings["workflows"]:
                continue
            if payload["action"] in settings.get("types", USUAL_TYPES[event]):
                triggered_run(repository, workflow, event, payload).enqueue()
