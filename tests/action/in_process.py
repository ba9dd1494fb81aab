"""The Action's Python, called as action.yml calls it, with no process or installation between.

A GPU job is left queued in `repository.runs`, as the App's is, and is reported once it ends.
"""

import json
import os
import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from tests.fake_github.actions.runner import ACTIONS_APP, assignments
from tests.fake_github.actions.triggers import starts_workflows, triggered_run
from tests.fake_github.actions.workflow import Workflow
from waveport.action import other_reviews
from waveport.action.__main__ import main
from waveport.llm import Model

HEARD = (
    *("opened", "reopened", "synchronize", "ready_for_review", "closed", "created", "edited"),
    *("labeled", "unlabeled", "checks_requested"),
)


class Action:
    def __init__(self, github):
        self.github = github
        self.inputs = {"runner": "configured"}
        self.permissions = dict.fromkeys(["contents", "pull_requests", "checks"], "write")
        self.model = None
        self.steps = []  # each with its status, outputs and summary
        self._unreported = {}
        github.connect(self._post, self._settle)

    def _post(self, content, headers):
        event, payload = headers["X-GitHub-Event"], json.loads(content)
        if starts_workflows(event, payload) and payload["action"] in HEARD:
            repository = self.github.repositories[payload["repository"]["full_name"]]
            run = triggered_run(repository, Workflow(1, "waveport.yml", {}), event, payload)
            self._follow(
                run, self.step(run, self.permissions, mode="review", **self.inputs).outputs
            )
        return SimpleNamespace(status_code=202)

    def _follow(self, run, outputs):
        if outputs.get("job") or outputs.get("cancel") == "true":
            for other, its in self._unreported.items():
                if its["number"] == outputs["number"] and not other.conclusion:
                    other.status, other.conclusion = "completed", "cancelled"
        if outputs.get("job"):
            names = ("job", "sha", "backend", "base", "task", "check", "knobs")
            run.inputs = {name: outputs.get(name, "") for name in names}
            run.repository.runs.append(run)
            self._unreported[run] = outputs

    def _settle(self):
        permissions = {"actions": "read", "checks": "write", "pull_requests": "write"}
        permissions["contents"] = "read"
        for run in [run for run in self._unreported if run.conclusion]:
            ticket = self._unreported.pop(run)["ticket"]
            self.step(run, permissions, mode="report", ticket=ticket, outcome=run.conclusion)

    def step(self, run, permissions, **inputs):
        folder = Path(tempfile.mkdtemp(dir=self.github.folder))
        files = {name: folder / name for name in ("event_path", "output", "step_summary")}
        for file in files.values():
            file.touch()
        files["event_path"].write_text(json.dumps(run.event))
        granted = dict.fromkeys(permissions, "read") if run.read_only else permissions
        token = self.github.issue_token(ACTIONS_APP, granted, [run.repository]).secret
        variables = {
            f"{prefix}_{name}".upper(): str(value)
            for prefix, values in {
                "github": run.contexts["github"] | files,
                "waveport_input": {"token": token} | inputs,
                "waveport": {"work": folder},
            }.items()
            for name, value in values.items()
        }
        no_waiting = mock.patch.object(other_reviews, "WAIT_SECONDS", (0,) * 3)
        model = mock.patch.object(Model, "from_environment", return_value=self.model)
        with mock.patch.dict(os.environ, variables), no_waiting, model:
            status = main()
        summary, outputs = files["step_summary"].read_text(), assignments(files["output"])
        self.steps.append(SimpleNamespace(status=status, outputs=outputs, summary=summary))
        return self.steps[-1]
