"""A workflow file, and the inputs that it lets a dispatch pass."""

import json
from dataclasses import dataclass
from functools import cache

import yaml

from tests.fake_github.actions.expressions import as_text
from tests.fake_github.payloads import number_for
from tests.fake_github.routing import ApiError

FOLDER = ".github/workflows"
MOST_INPUTS = 25
MOST_INPUT_CHARACTERS = 65_535

_parsed = cache(yaml.safe_load)  # every event reads every workflow


@dataclass(frozen=True)
class Workflow:
    id: int
    path: str
    document: dict

    @property
    def name(self):
        return self.document.get("name", self.path)

    def accept_inputs(self, given):
        """The `inputs` context for a dispatch that passes `given`."""
        triggers = self.document[True]  # YAML 1.1 reads the key `on` as true
        _demand(
            "workflow_dispatch" in triggers, "Workflow does not have 'workflow_dispatch' trigger"
        )
        trigger = triggers["workflow_dispatch"] if isinstance(triggers, dict) else None
        declared = (trigger or {}).get("inputs", {})
        _demand(len(given) <= MOST_INPUTS, "No more than 25 inputs are allowed")
        _demand(len(json.dumps(given)) <= MOST_INPUT_CHARACTERS, "Inputs are too large")
        unexpected = sorted(given.keys() - declared.keys())
        _demand(not unexpected, f"Unexpected inputs provided: {json.dumps(unexpected)}")
        return {name: _input(name, given.get(name), rules) for name, rules in declared.items()}


def _input(name, value, rules):
    _demand(value is None or isinstance(value, str | bool), f"Invalid value for input '{name}'")
    text = as_text(value) or as_text(rules.get("default"))
    _demand(text or not rules.get("required"), f"Required input '{name}' not provided")
    _demand(text in rules.get("options", [text]), f"Provided value for input '{name}' not allowed")
    return text == "true" if rules.get("type") == "boolean" else text


def _demand(condition, message):
    if not condition:
        raise ApiError(422, message)


def find_workflow(repository, commit, name_or_id):
    for path in repository.git.entries(commit):
        folder, _, name = path.rpartition("/")
        number = number_for(f"{repository.full_name}/{path}")
        if folder == FOLDER and str(name_or_id) in (name, str(number)):
            return Workflow(number, path, _parsed(repository.git.file(commit, path)))
    return None
