"""Executes a workflow's jobs and composite actions, with a runner's environment and files."""

import graphlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from tests.corpus import CHECKOUT
from tests.fake_github.actions.expressions import holds, substitute
from tests.fake_github.actions.stand_ins import STAND_INS, StepFailedError, demand_supported
from tests.fake_github.credentials import App
from tests.runner.standins import install_tool

SHELLS = {
    None: ["bash", "-e"],
    "bash": ["bash", "--noprofile", "--norc", "-eo", "pipefail"],
    "sh": ["sh", "-e"],
}
STEP_SECONDS = 600
STEP_FILES = ("GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STEP_SUMMARY")
ASSIGNMENT = re.compile(r"^([\w-]+)(?:=([^\n]*)|<<([^\n]+)\n(.*?)\n\3)$", re.MULTILINE | re.DOTALL)
# What pip needs in order to reach the machine's package index.
NETWORK_SETTING = re.compile(r"PIP_.*|SSL_CERT_.*|.*_CA_BUNDLE|.*_proxy", re.IGNORECASE)
ACTIONS_APP = App(15368, "github-actions")


@dataclass
class Scope:
    """A job, or a composite action within it."""

    contexts: dict
    env: dict
    steps: dict = field(default_factory=dict)
    status: str = "success"


class Runner:
    def __init__(self, run, path, env, real_install):
        self.run = run
        self._machine_path = [*map(str, path), str(Path(sys.base_prefix, "bin")), os.defpath]
        self._machine_env = {
            name: value for name, value in os.environ.items() if NETWORK_SETTING.fullmatch(name)
        }
        self._machine_env |= ({} if real_install else {"WAVEPORT_VENV": sys.prefix}) | env

    def run_jobs(self, while_queued):
        jobs = self.run.workflow.document["jobs"]
        needs = {name: job.get("needs", []) for name, job in jobs.items()}
        needs = {name: [each] if isinstance(each, str) else each for name, each in needs.items()}
        ended = self.run.jobs
        for name in graphlib.TopologicalSorter(needs).static_order():
            ended[name] = self._run_job(
                name,
                jobs[name],
                {each: ended[each] for each in needs[name]},
                while_queued.get(name),
            )
        return "failure" if any(job["result"] == "failure" for job in ended.values()) else "success"

    def _run_job(self, name, job, needs, while_queued):
        contexts = self.run.contexts | {"needs": needs}
        results = {each["result"] for each in needs.values()} - {"success"}
        if not holds(job.get("if"), contexts, min(results, default="success")):
            return {"result": "skipped", "outputs": {}}
        self._join_group(name, job.get("concurrency", {}), contexts)
        if while_queued:
            while_queued()
        if name in self.run.cancelled_jobs:
            return {"result": "cancelled", "outputs": {}}
        scope = self._set_up(name, job, contexts)
        self._run_steps(job["steps"], scope)
        return {"result": scope.status, "outputs": self._filled(job.get("outputs"), scope)}

    def _join_group(self, name, concurrency, contexts):
        if group := substitute(concurrency.get("group"), contexts):
            holders = self.run.repository.jobs_by_group
            if group in holders and concurrency.get("cancel-in-progress"):
                run, job = holders[group]
                run.cancelled_jobs.add(job)
            holders[group] = self.run, name

    def _set_up(self, name, job, contexts):
        github, document = self.run.github, self.run.workflow.document
        self.home = Path(tempfile.mkdtemp(prefix="runner-", dir=github.folder))
        self.cache_mode = job.get("cache-mode", document.get("cache-mode", "write"))
        self.workspace, self.temp = self.home / "work", self.home / "temp"
        if self.run.github.reused_temp:  # as on hosted machines, which all have the same folders
            self.temp = self.run.github.reused_temp
            shutil.rmtree(self.temp, ignore_errors=True)
        self.workspace.mkdir()
        self.temp.mkdir()
        self.path, self.exported = list(self._machine_path), {}
        # A container's steps run on this machine, which they must not change.
        if substitute(job.get("container"), contexts):
            install_tool(self.home / "container", "apt-get", "")
            self.path.insert(0, str(self.home / "container"))
        granted = job.get("permissions", document.get("permissions", {"contents": "read"}))
        permissions = {"metadata": "read"} | {k.replace("-", "_"): v for k, v in granted.items()}
        if self.run.read_only:
            permissions = dict.fromkeys(permissions, "read")
        self.token = github.issue_token(ACTIONS_APP, permissions, [self.run.repository])
        event_path = self.temp / "event.json"
        event_path.write_text(json.dumps(contexts["github"]["event"]))
        contexts["github"] |= {
            "job": name,
            "workspace": str(self.workspace),
            "event_path": str(event_path),
            "token": self.token.secret,
        }
        contexts["runner"] = {"temp": str(self.temp), "os": "Linux", "arch": "X64"}
        contexts["secrets"] = self.run.repository.secrets | {"GITHUB_TOKEN": self.token.secret}
        scope = Scope(contexts, {})
        for level in (document, job):
            scope.env |= self._filled(level.get("env"), scope)
        return scope

    def _contexts(self, scope):
        changing = {"env": scope.env | self.exported, "steps": scope.steps}
        return scope.contexts | changing | {"job": {"status": scope.status}}

    def _filled(self, templates, scope):
        contexts = self._contexts(scope)
        return {name: substitute(value, contexts) for name, value in (templates or {}).items()}

    def _run_steps(self, steps, scope):
        for step in steps:
            if self.run.conclusion == "cancelled":
                scope.status = "cancelled"
            outcome, outputs = "skipped", {}
            if holds(step.get("if"), self._contexts(scope), scope.status):
                outcome = self._run_step(step, scope, outputs)
            forgiven = outcome == "failure" and step.get("continue-on-error") is True
            conclusion = "success" if forgiven else outcome
            if conclusion == "failure":
                scope.status = "failure"
            ended = {"outcome": outcome, "conclusion": conclusion, "outputs": outputs}
            scope.steps[step.get("id")] = ended

    def _run_step(self, step, scope, outputs):
        self.run.log += f"## {step.get('name') or step.get('uses') or 'Run'}\n"
        env = scope.env | self.exported | self._filled(step.get("env"), scope)
        action, given = (
            step.get("uses", "").partition("@")[0],
            self._filled(step.get("with"), scope),
        )
        try:
            if "run" in step:
                self._shell(step, scope, env, outputs)
            elif action in STAND_INS:
                demand_supported(self.run.github, step["uses"])
                STAND_INS[action](self, given, outputs)
            elif action.startswith("./"):
                self._composite(self.workspace / action, given, scope, env, outputs)
            elif action.endswith("/waveport"):
                folder = copy_checkout(self.home / "actions" / "waveport")
                self._composite(folder, given, scope, env, outputs)
            else:
                raise NotImplementedError(f"The fake has no stand-in for {action}")
        except StepFailedError as error:
            self.run.log += f"Error: {error}\n"
            return "failure"
        return "success"

    def _composite(self, folder, given, outer, env, outputs):
        action = yaml.safe_load((folder / "action.yml").read_bytes())
        declared = action.get("inputs", {})
        assert given.keys() <= declared.keys(), f"Unexpected inputs: {given.keys() - declared}"
        assert all("shell" in step for step in action["runs"]["steps"] if "run" in step)
        defaults = {name: rules.get("default") for name, rules in declared.items()}
        contexts = {
            "github": outer.contexts["github"] | {"action_path": str(folder)},
            "runner": outer.contexts["runner"],
            "inputs": self._filled(defaults, outer) | given,
        }
        scope = Scope(contexts, env)
        self._run_steps(action["runs"]["steps"], scope)
        values = {name: rules["value"] for name, rules in action.get("outputs", {}).items()}
        outputs |= self._filled(values, scope)
        if scope.status == "failure":
            raise StepFailedError("A step of the action failed.")

    def _shell(self, step, scope, env, outputs):
        contexts = self._contexts(scope) | {"env": env}
        folder = Path(tempfile.mkdtemp(dir=self.temp))
        files = {name: folder / name for name in STEP_FILES}
        for file in files.values():
            file.touch()
        (folder / "script").write_text(substitute(step["run"], contexts))
        done = subprocess.run(
            [*SHELLS[step.get("shell")], folder / "script"],
            cwd=self.workspace / substitute(step.get("working-directory"), contexts),
            env=self._environment(scope) | env | files,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=STEP_SECONDS,
        )
        self.run.log += done.stdout.decode(errors="replace")
        self.run.step_summary += files["GITHUB_STEP_SUMMARY"].read_text()
        outputs |= assignments(files["GITHUB_OUTPUT"])
        self.exported |= assignments(files["GITHUB_ENV"])
        self.path[:0] = reversed(files["GITHUB_PATH"].read_text().splitlines())
        if done.returncode:
            raise StepFailedError(f"Process completed with exit code {done.returncode}.")

    def _environment(self, scope):
        standard = {
            f"{context}_{name}".upper(): value
            for context in ("github", "runner")
            for name, value in scope.contexts[context].items()
            if name not in ("event", "token")
        }
        machine = {"HOME": str(self.home), "PATH": os.pathsep.join(self.path), "LANG": "C.UTF-8"}
        return machine | self._machine_env | standard | {"CI": "true", "GITHUB_ACTIONS": "true"}


def assignments(file):
    return {name: line or block for name, line, _, block in ASSIGNMENT.findall(file.read_text())}


def copy_checkout(folder):
    """What a download of this project holds, less what no installation reads."""
    kept = ["bot", "deploy", "action.yml", "pyproject.toml", "README.md", "LICENSE"]

    def left_out(parent, names):
        return set(names) - set(kept) if Path(parent) == CHECKOUT else ["__pycache__"]

    return shutil.copytree(CHECKOUT, folder, ignore=left_out, dirs_exist_ok=True)
