"""Diffs as GitHub shows them, and where a commented line goes when the file changes."""

import re
from dataclasses import dataclass

STATUSES = {"A": "added", "D": "removed", "M": "modified", "R": "renamed", "T": "changed"}
HUNK_HEADER = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


@dataclass(frozen=True)
class FileDiff:
    path: str
    old_path: str
    status: str
    sha: str
    patch: str
    """Empty for a binary file and a pure rename."""

    def count(self, sign):
        return sum(line.startswith(sign) for line in self.patch.split("\n"))

    def hunks(self, side):
        """The lines that each hunk shows on the "LEFT" (old) or "RIGHT" (new) side."""
        spans = (
            match[:2] if side == "LEFT" else match[2:] for match in HUNK_HEADER.findall(self.patch)
        )
        return [range(int(start), int(start) + int(length or 1)) for start, length in spans]


def diff(repository, old, new, context=3):
    options = ["diff", "--find-renames", "-l0", old, new]
    fields = iter(repository.run(*options, "--raw", "-z", "--no-abbrev").decode().split("\0")[:-1])
    text = repository.run(*options, f"--unified={context}").decode(errors="replace")
    sections = iter(re.split(r"^diff --git ", text, flags=re.MULTILINE)[1:])
    files = []
    for facts in fields:
        _, _, old_sha, new_sha, (letter, *_) = facts.split()
        old_path = next(fields)
        path = next(fields) if letter == "R" else old_path
        if letter == "T":  # git shows a change of type as a deletion and an addition
            next(sections)
        _, marker, rest = next(sections).partition("\n@@ ")
        patch = (marker + rest)[1:].removesuffix("\n")
        sha = old_sha if letter == "D" else new_sha
        files.append(FileDiff(path, old_path, STATUSES[letter], sha, patch))
    return files


def follow(change, first, last):
    """Where lines `first` to `last` stand after a diff with no context; None if they changed."""
    shift = 0
    for old, new in zip(change.hunks("LEFT"), change.hunks("RIGHT"), strict=True):
        # An insertion's empty range starts at the line above it.
        above, below = (old.start - 1, old.stop) if old else (old.start, old.start + 1)
        if below <= first:
            shift += len(new) - len(old)
        elif above < last:
            return None
    return first + shift, last + shift
