"""A workflow run. A dispatch only queues it: the test decides what becomes of it."""

from tests.fake_github import payloads
from tests.fake_github.actions.expressions import substitute
from tests.fake_github.actions.runner import Runner
from tests.fake_github.actions.stand_ins import zipped
from tests.fake_github.records import Artifact, new_id, now


class WorkflowRun:
    def __init__(self, repository, workflow, branch, inputs, actor):
        self.repository = repository
        self.github = repository.github
        self.workflow = workflow
        self.branch = branch
        self.head_sha = repository.tip(branch)
        self.inputs = inputs
        self.actor = actor
        self.event_name = "workflow_dispatch"
        self.event = {"inputs": inputs, "repository": payloads.repository(repository)}
        self.read_only = False  # as for a fork, whatever the workflow asks for
        self.attempt = 1
        self.jobs = {}  # by name, those that have ended: their result and outputs
        self.cancelled_jobs = set()
        self.id = new_id()
        self.url = f"{self.github.url}/repos/{repository.full_name}/actions/runs/{self.id}"
        self.html_url = f"{repository.html_url}/actions/runs/{self.id}"
        self.created_at = now()
        self.status = "queued"
        self.conclusion = None
        self.artifacts = []
        self.log = ""
        self.step_summary = ""
        self.title = substitute(workflow.document.get("run-name", workflow.name), self.contexts)

    def __repr__(self):
        return f"<run {self.title!r} {self.conclusion or self.status}>"

    @property
    def contexts(self):
        github = {
            "actor": self.actor,
            "api_url": self.github.url + "/api/v3" * self.github.is_enterprise_server,
            "event": self.event,
            "event_name": self.event_name,
            "ref": f"refs/heads/{self.branch}",
            "ref_name": self.branch,
            "repository": self.repository.full_name,
            "repository_owner": self.repository.owner,
            "run_attempt": str(self.attempt),
            "run_id": str(self.id),
            "server_url": "https://github.example",
            "sha": self.head_sha,
            "workflow": self.workflow.name,
        }
        return {"github": github, "inputs": self.inputs, "vars": {}}

    def start(self):
        with self.github.acting():
            assert self.status == "queued", f"{self} cannot start"
            self.status = "in_progress"
            self._announce("in_progress")

    def execute(self, path=(), env=None, real_install=False, while_queued=None):
        """Run the workflow's steps on a machine with the folders `path` first on its PATH.

        `while_queued` maps a job's name to what happens while that job waits for its machine.
        """
        if self.status != "in_progress":
            self.start()
        conclusion = Runner(self, path, env or {}, real_install).run_jobs(while_queued or {})
        if self.status != "completed":
            self.finish(conclusion)

    def finish(self, conclusion="success", artifacts=None):
        """End without running a step. An artifact is {member: content}, or its raw bytes."""
        with self.github.acting():
            assert self.status != "completed", f"{self} has ended already"
            for name, content in (artifacts or {}).items():
                raw = content if isinstance(content, bytes) else zipped(content)
                self.artifacts.append(Artifact(name, raw))
            self.status, self.conclusion = "completed", conclusion
            self._announce("completed")
            rivals = self._rivals()
            if rivals and all(run.status == "pending" for run in rivals):
                rivals[0].status = "queued"

    def cancel(self):
        self.finish("cancelled")

    def enqueue(self):
        cancels = substitute(self._concurrency.get("cancel-in-progress"), self.contexts) == "true"
        for rival in reversed(self._rivals()):
            if cancels or rival.status == "pending":
                rival.cancel()
        self.status = "pending" if self._rivals() else "queued"
        self.repository.runs.append(self)
        self._announce("requested")

    @property
    def _concurrency(self):
        setting = self.workflow.document.get("concurrency", {})
        return setting if isinstance(setting, dict) else {"group": setting}

    @property
    def group(self):
        return substitute(self._concurrency.get("group"), self.contexts)

    def _rivals(self):
        unfinished = [run for run in self.repository.runs if run.status != "completed"]
        return [run for run in unfinished if self.group and run.group == self.group]

    def _announce(self, action):
        self.github.announce(
            "workflow_run",
            action,
            self.repository,
            self.actor,
            workflow=payloads.workflow(self.workflow),
            workflow_run=payloads.workflow_run(self),
        )
