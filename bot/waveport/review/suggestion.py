"""A fix, as whole lines before and after."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from waveport.findings import Edit, apply_edits
from waveport.trees.diff import split_lines


@dataclass(frozen=True)
class Suggestion:
    path: str
    line: int
    before: tuple[bytes, ...]
    after: tuple[bytes, ...]

    @property
    def end_line(self) -> int:
        return self.line + len(self.before) - 1

    @property
    def survives_posting(self) -> bool:
        """GitHub writes a suggestion back as UTF-8, so other bytes, or a BOM, would be lost.

        Nor may it hold a marker, or so many backticks that GitHub would let them end its fence.
        """
        try:
            text = b"\n".join(self.before + self.after).decode()
        except UnicodeDecodeError:
            return False
        is_blank_line = self.after == (b"",)  # an empty suggestion deletes the line instead
        return not is_blank_line and not any(
            mark in text for mark in ("\ufeff", "\r", "\0", "<!--", "`" * 65)
        )


def edited_lines(content: bytes, edits: Collection[Edit]) -> tuple[int, int]:
    """The first and last line that the edits of one file rewrite."""
    last_byte = max(len(content) - 1, 0)
    start = min(min(edit.start for edit in edits), last_byte)
    end = min(max(_last_byte(content, edit) for edit in edits), last_byte)
    first = content.count(b"\n", 0, start) + 1
    return first, first + content.count(b"\n", start, end)


def _last_byte(content: bytes, edit: Edit) -> int:
    """An edit that takes out whole lines does not reach into the next one."""
    takes_line_end = edit.end > edit.start and content[edit.end - 1 : edit.end] == b"\n"
    ends_a_line = (content[edit.start - 1 : edit.start] + edit.text.encode("latin-1"))[-1:]
    return edit.end - 1 if takes_line_end and ends_a_line in (b"\n", b"") else edit.end


def rewrite(content: bytes, edits: Collection[Edit], first: int, last: int) -> Suggestion:
    """Lines `first` to `last`, which hold all the edits."""
    lines = content.split(b"\n", last)
    start = sum(len(line) + 1 for line in lines[: first - 1])
    end = start + sum(len(line) + 1 for line in lines[first - 1 : last])
    shifted = [replace(edit, start=edit.start - start, end=edit.end - start) for edit in edits]
    before = content[start:end]
    after = apply_edits(before, shifted)
    path = next(iter(edits)).path
    return Suggestion(path, first, tuple(split_lines(before)), tuple(split_lines(after)))


def rewrites(content: bytes, edits: Collection[Edit]) -> tuple[Suggestion, ...]:
    """One for each run of edited lines."""
    runs: list[tuple[int, int, list[Edit]]] = []
    for edit in sorted(edits):
        first, last = edited_lines(content, [edit])
        held = [edit]
        if runs and first <= runs[-1][1] + 1:
            first, previous_last, earlier = runs.pop()
            last, held = max(last, previous_last), [*earlier, edit]
        runs.append((first, last, held))
    return tuple(rewrite(content, held, first, last) for first, last, held in runs)
