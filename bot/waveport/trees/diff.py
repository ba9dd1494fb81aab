"""Which lines of one file a change touches."""

from bisect import bisect_right
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import groupby

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchSet

CONTEXT_LINES = 3
MAX_COMPARED_LINES = 5_000  # difflib is quadratic; a longer stretch counts as rewritten


@dataclass(frozen=True)
class Block:
    """Consecutive lines of the base, and those that took their place. Either may be empty."""

    base: range
    head: range


@dataclass(frozen=True)
class FileDiff:
    blocks: tuple[Block, ...] = ()
    hunks: tuple[range, ...] = ()  # the head's lines that can carry a comment

    @cached_property
    def added(self) -> dict[int, Block]:
        return {line: block for block in self.blocks for line in block.head}

    @cached_property
    def removed(self) -> dict[int, Block]:
        return {line: block for block in self.blocks for line in block.base}

    def base_line(self, line: int) -> int | None:
        """Where an untouched line of the head stood before."""
        if line in self.added:
            return None
        passed = bisect_right(self.blocks, line, key=lambda block: block.head.stop)
        if not passed:
            return line
        block = self.blocks[passed - 1]
        return line - block.head.stop + block.base.stop

    def touches(self, first: int, last: int) -> bool:
        """Whether a line was added to these lines of the head, or taken from between them."""
        index = bisect_right(self.blocks, first, key=lambda block: block.head.stop)
        return index < len(self.blocks) and self.blocks[index].head.start <= last

    def in_one_hunk(self, first: int, last: int) -> bool:
        return any(first in hunk and last in hunk for hunk in self.hunks)


def parse_patch(patch: str) -> FileDiff | None:
    """None for a patch that is cut off or holds no hunk."""
    try:
        files = PatchSet(f"--- a/file\n+++ b/file\n{patch}")
    except UnidiffParseError:
        return None
    blocks, hunks = [], []
    for hunk in (hunk for file in files for hunk in file):
        # An empty side is numbered by the line before it.
        base = hunk.source_start + (hunk.source_length == 0)
        head = hunk.target_start + (hunk.target_length == 0)
        hunks.append(range(head, head + hunk.target_length))
        lines = (line for line in hunk if line.is_added or line.is_removed or line.is_context)
        for is_context, group in groupby(lines, key=lambda line: line.is_context):
            run = list(group)
            base_stop = base + sum(not line.is_added for line in run)
            head_stop = head + sum(not line.is_removed for line in run)
            if not is_context:
                blocks.append(Block(range(base, base_stop), range(head, head_stop)))
            base, head = base_stop, head_stop
    return FileDiff(tuple(blocks), tuple(hunks)) if hunks else None


def split_lines(content: bytes) -> list[bytes]:
    """Lines as git counts them, without their ends."""
    lines = content.split(b"\n")
    return [line.removesuffix(b"\r") for line in (lines if lines[-1] else lines[:-1])]


def compare_blobs(base: bytes, head: bytes) -> FileDiff:
    old, new = split_lines(base), split_lines(head)
    prefix = _common_length(old, new)
    suffix = _common_length(old[prefix:][::-1], new[prefix:][::-1])
    old_middle, new_middle = old[prefix : len(old) - suffix], new[prefix : len(new) - suffix]
    if max(len(old_middle), len(new_middle)) > MAX_COMPARED_LINES:
        stretches = [(0, len(old_middle), 0, len(new_middle))]
    else:
        opcodes = SequenceMatcher(None, old_middle, new_middle).get_opcodes()
        stretches = [opcode[1:] for opcode in opcodes if opcode[0] != "equal"]
    first = prefix + 1
    blocks = tuple(
        Block(range(first + a, first + b), range(first + c, first + d)) for a, b, c, d in stretches
    )
    hunks: list[range] = []
    for block in blocks:
        start = max(1, block.head.start - CONTEXT_LINES)
        if hunks and start <= hunks[-1].stop:
            start = hunks.pop().start
        hunks.append(range(start, min(len(new) + 1, block.head.stop + CONTEXT_LINES)))
    return FileDiff(blocks, tuple(hunks))


def _common_length(old: list[bytes], new: list[bytes]) -> int:
    differences = (index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differences, min(len(old), len(new)))
