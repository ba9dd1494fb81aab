"""What stands on a pull request."""

import itertools
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime

# One sequence for all kinds, so that an id of the wrong kind finds nothing. Real ids pass 32 bits.
new_id = itertools.count(5_000_000_001).__next__

SUGGESTION = re.compile(r"^(`{3,})suggestion *\r?\n(.*?)^\1`* *\r?$", re.MULTILINE | re.DOTALL)


def now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass(eq=False)
class Comment:
    body: str
    author: str
    edits: int = 0
    reactions: list[str] = field(default_factory=list)
    review_id: int | None = None
    id: int = field(default_factory=new_id)
    created_at: str = field(default_factory=now)


@dataclass(eq=False)
class Thread:
    path: str
    line: int | None
    start_line: int | None
    side: str
    original_commit: str
    comments: list[Comment]
    resolved_by: str | None = None
    id: int = field(default_factory=new_id)

    def __post_init__(self):
        self.original_line, self.original_start_line = self.line, self.start_line

    @property
    def outdated(self):
        return self.line is None

    @property
    def resolved(self):
        return self.resolved_by is not None

    @property
    def body(self):
        return self.comments[0].body

    @property
    def author(self):
        return self.comments[0].author

    @property
    def suggestion(self):
        match = SUGGESTION.search(self.body)
        return match[2] if match else None


@dataclass(eq=False)
class Review:
    body: str
    author: str
    commit_id: str
    state: str
    comments: list[Comment] = field(default_factory=list)
    id: int = field(default_factory=new_id)
    created_at: str = field(default_factory=now)


@dataclass(eq=False)
class CheckRun:
    name: str
    head_sha: str
    app: object = field(repr=False)
    status: str = "queued"
    conclusion: str | None = None
    title: str | None = None
    summary: str | None = None
    text: str | None = None
    details_url: str | None = None
    external_id: str = ""
    started_at: str = field(default_factory=now)
    completed_at: str | None = None
    annotations: list[dict] = field(default_factory=list)
    actions: list[dict] = field(default_factory=list)
    history: list[str] = field(default_factory=list)
    id: int = field(default_factory=new_id)

    @property
    def buttons(self):
        """GitHub shows them only once the check has completed."""
        return [action["label"] for action in self.actions if self.status == "completed"]


@dataclass(eq=False)
class Artifact:
    name: str
    content: bytes = field(repr=False)
    expired: bool = False
    id: int = field(default_factory=new_id)
