"""What the App asks GitHub for."""

import json
from importlib.resources import files
from typing import Any

_MANIFEST: dict[str, Any] = json.loads((files(__package__) / "app-manifest.json").read_bytes())

PERMISSIONS: dict[str, str] = _MANIFEST["default_permissions"]
EVENTS: list[str] = _MANIFEST["default_events"]
PURPOSES = {
    "actions": "Starting and cancelling a GPU run, and reading its result",
    "checks": "Both checks and their buttons",
    "contents": "Reading files, resolving threads, and the commits that /port asks for",
    "issues": "Hearing /port in a pull request's conversation",
    "merge_queues": "Hearing that a merge queue waits for the checks",
    "metadata": "Asking whether someone may give a command",
    "pull_requests": "The review, the summary and replies",
}


def manifest(address: str, redirect: str, *, public: bool) -> dict[str, Any]:
    """`address` is where GitHub reaches the server, and `redirect` where the browser returns."""
    return _MANIFEST | {
        "url": address,
        "hook_attributes": {"url": f"{address}/webhook"},
        "redirect_url": redirect,
        "public": public,
    }


def permission_name(key: str) -> str:
    """As GitHub's settings page spells a permission or an event."""
    return key.replace("_", " ").capitalize()
