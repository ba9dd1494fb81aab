"""What waveport remembers of a pull request: a hidden last line in its own summary comment."""

import re
from contextlib import suppress

from pydantic import ValidationError

from waveport.github.api import Record

MAX_MARKER_BYTES = 5000  # what GitHub's limit on a comment leaves beside the longest summary

# Only the last line counts: a summary can quote code that looks like a marker.
_MARKER = re.compile(r"<!-- waveport:memory:1 (\{.*\}) -->")


class Memory(Record):
    posted: tuple[str, ...] = ()  # fingerprints, oldest first; a deleted comment stays deleted
    fixed: tuple[str, ...] = ()  # those whose thread was dealt with when the finding went away
    reviewed: str = ""  # the start of the SHA that the summary is about
    explained: str = ""  # digest of the facts that the model's words, or its failure, belong to


def recall(body: str) -> tuple[str, Memory]:
    """The text without its marker, and the marker's content. A damaged marker is an empty one."""
    text, _, last_line = body.rstrip().rpartition("\n")
    if match := _MARKER.fullmatch(last_line):
        with suppress(ValidationError):
            return text.rstrip(), Memory.model_validate_json(match[1])
    return body.rstrip(), Memory()


def remember(text: str, memory: Memory) -> str:
    """Short of room, it forgets old entries, and first those that the comments also tell."""
    while len((marker := _marker(memory)).encode()) > MAX_MARKER_BYTES:
        field = "posted" if memory.posted else "fixed"
        entries = getattr(memory, field)
        memory = memory.model_copy(update={field: entries[1 + len(entries) // 8 :]})
    return f"{text.rstrip()}\n\n{marker}"


def _marker(memory: Memory) -> str:
    content = memory.model_dump_json(exclude_defaults=True).replace(">", "\\u003e")
    return f"<!-- waveport:memory:1 {content} -->"
