"""A local repository, read through the git command."""

import os
import re
import stat
import subprocess
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from pathlib import Path

from waveport.findings import Skipped
from waveport.trees.change import Change, ChangedFile
from waveport.trees.folder import FolderTree, walk
from waveport.trees.tree import MAX_FILE_BYTES, TOO_LARGE, MemoryTree, MountedTree, Tree

# Each of these pins something that a user's git configuration could change.
_DIFF = (
    *("-c", "diff.autoRefreshIndex=true", "-c", "diff.suppressBlankEmpty=false"),
    *("-c", f"core.bigFileThreshold={MAX_FILE_BYTES}"),
    *("diff", "-z", "--patch-with-raw", "--find-renames", "--unified=3", "--inter-hunk-context=0"),
    *("--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--ignore-submodules=all"),
    "--diff-algorithm=myers",
)
_FILE, _LINK, _SUBMODULE = b"100", b"120", b"160"
_RAW_ENTRY = re.compile(rb":(\d+) (\d+) \w+ \w+ (?:[RC]\d*\0([^\0]*)|\w\d*)\0([^\0]*)\0")
_FILE_HEADER = re.compile(rb"^(?=diff --git )", re.MULTILINE)


class GitError(Exception):
    pass


@dataclass(frozen=True)
class Commit:
    sha: str
    parent: str | None  # the first
    subject: str


@dataclass(frozen=True)
class Repository:
    root: Path
    # A walk through history asks for each tree twice, and for most blobs in every tree.
    _last_tree: dict[str, Tree] = field(default_factory=dict, compare=False, repr=False)
    _contents: dict[bytes, bytes] = field(default_factory=dict, compare=False, repr=False)

    def run(self, *arguments: str, feed: bytes = b"") -> bytes:
        try:
            done = subprocess.run(
                ["git", *arguments], cwd=self.root, input=feed, capture_output=True, check=False
            )
        except FileNotFoundError:
            raise GitError("git is not installed") from None
        if done.returncode:
            reason = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
            raise GitError(f"git: {reason}")
        return done.stdout

    def resolve(self, ref: str) -> str:
        try:
            found = self.run("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        except GitError:
            self.run("rev-parse", "--git-dir")  # a fault of the repository comes first
            if ref == "HEAD":
                raise GitError("this branch has no commit yet") from None
            raise GitError(f"{ref} is not a branch, tag or commit of this repository") from None
        return found.decode().strip()

    def merge_base(self, ref: str) -> str:
        commits = self.resolve(ref), self.resolve("HEAD")
        try:
            return self.run("merge-base", *commits).decode().strip()
        except GitError:
            raise GitError(
                f"{ref} and HEAD share no commit; in a shallow clone, run `git fetch --unshallow`"
            ) from None

    def history(self, count: int | None, revisions: str = "HEAD") -> list[Commit]:
        """Newest first, along first parents. The cut end of a shallow clone is left out.

        `revisions` is a commit, or a range such as `v1.2..main`.
        """
        start, dots, end = revisions.rpartition("..")
        tips = [self.resolve(end or "HEAD")]
        if dots:
            tips.append("^" + self.resolve(start.removesuffix(".") or "HEAD"))
        options = "--first-parent", f"-n{count or -1}", "--encoding=UTF-8", "--format=%H %P%x00%s"
        log = self.run("rev-list", *options, *tips)
        commits = []
        for line in log.decode(errors="replace").split("\n")[1::2]:
            hashes, subject = line.split("\0", 1)
            sha, *parents = hashes.split()
            if parents or self.run("rev-parse", "--is-shallow-repository").strip() != b"true":
                commits.append(Commit(sha, parents[0] if parents else None, subject))
        return commits

    def tree(self, sha: str) -> Tree:
        if sha not in self._last_tree:
            self._last_tree.clear()
            self._last_tree[sha] = _CommitTree(self, sha, self._contents)
        return self._last_tree[sha]

    def working_files(self) -> list[str]:
        """Files and links that git does not ignore; those of checked-out submodules too."""
        files = []
        for path in self._listed("--cached", "--others"):
            kind = _kind(f"{self.root}/{path}")
            if kind in (stat.S_IFREG, stat.S_IFLNK):
                files.append(path)
            elif kind == stat.S_IFDIR:
                files += walk(self.root, path.rstrip("/"))
        return files

    def change(self, base: str | None, head: str) -> Change:
        """A commit with no base adds all its files."""
        after = self.tree(head)
        if base is None:
            return everything_added(after, after.paths())
        return Change(self.tree(base), after, self._diff(base, head), comments_need_patch=False)

    def working_change(self, ref: str, working: Tree | None = None) -> Change:
        """From the merge base to the working tree, untracked files included."""
        sha = self.merge_base(ref)
        base = _CommitTree(self, sha, self._contents).with_submodules()
        head = working or FolderTree(self.root, self.working_files())
        untracked = {
            p for p in self._listed("--others") if _kind(f"{self.root}/{p}") == stat.S_IFREG
        }
        files = [
            *(
                file
                for file in self._diff(sha)
                if file.head_path or file.base_path not in untracked
            ),
            *(ChangedFile(p if p in base.paths() else None, p) for p in sorted(untracked)),
        ]
        return Change(base, head, tuple(files), comments_need_patch=False)

    def _listed(self, *kinds: str) -> list[str]:
        listing = self.run("ls-files", "-z", "--exclude-standard", *kinds)
        return list(dict.fromkeys(map(os.fsdecode, listing.split(b"\0")[:-1])))

    def _diff(self, *commits: str) -> tuple[ChangedFile, ...]:
        """Names come from the raw part of the output: in the patches they are ambiguous."""
        output = self.run(*_DIFF, *commits, "--")
        entries, position = [], 0
        while entry := _RAW_ENTRY.match(output, position):
            entries.append(entry)
            position = entry.end()
        sections = _FILE_HEADER.split(output[position:].removeprefix(b"\0"))[1:]
        # A file that became a link, or the reverse, has two sections under one header.
        patches = [list(same)[-1] for _, same in groupby(sections, lambda s: s.split(b"\n", 1)[0])]
        if len(patches) != len(entries):
            patches = [b""] * len(entries)
        files = []
        for entry, patch in zip(entries, patches, strict=True):
            base_mode, head_mode, old_name, name = entry.groups()
            base_path = os.fsdecode(old_name or name) if base_mode.startswith(_FILE) else None
            head_path = os.fsdecode(name) if head_mode.startswith(_FILE) else None
            _, mark, hunks = patch.partition(b"\n@@ ")
            text = f"@@ {hunks.decode('latin-1')}" if mark and base_path and head_path else None
            if base_path or head_path:
                files.append(ChangedFile(base_path, head_path, text))
        return tuple(files)


def working_tree(folder: Path) -> tuple[FolderTree, str]:
    """The repository around `folder`, or else the folder, and the prefix of `folder` in it."""
    folder = folder.resolve()
    with suppress(GitError):
        named = Repository(folder).run("rev-parse", "--show-toplevel")
        top = Path(os.fsdecode(named).removesuffix("\n")).resolve()
        prefix = "" if top == folder else f"{folder.relative_to(top).as_posix()}/"
        files = Repository(top).working_files()
        # A folder that git ignores is a project of its own.
        if any(path.startswith(prefix) for path in files):
            return FolderTree(top, files), prefix
    return FolderTree(folder), ""


def everything_added(tree: Tree, paths: Collection[str]) -> Change:
    files = tuple(ChangedFile(None, path) for path in paths)
    return Change(MemoryTree({}), tree, files, comments_need_patch=False)


def _kind(path: str) -> int | None:
    """None if it is gone. A folder that cannot be entered must not pass for an empty one."""
    try:
        return stat.S_IFMT(os.lstat(path).st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return None


class _CommitTree:
    def __init__(self, repository: Repository, sha: str, contents: dict[bytes, bytes]) -> None:
        self._contents = contents
        self._repository = repository
        self._sha = sha

    @cached_property
    def _objects(self) -> dict[bytes, dict[str, bytes]]:
        """By the kind that their mode begins with, and then by path."""
        listing = self._repository.run("ls-tree", "-r", "-z", "--full-tree", self._sha)
        objects: dict[bytes, dict[str, bytes]] = {_FILE: {}, _LINK: {}, _SUBMODULE: {}}
        for about, path in (entry.split(b"\t", 1) for entry in listing.split(b"\0")[:-1]):
            objects[about[:3]][os.fsdecode(path)] = about.split()[2]
        return objects

    def paths(self) -> Collection[str]:
        return self._objects[_FILE].keys()

    def links(self) -> Mapping[str, str]:
        targets = self._read(self._objects[_LINK], self._objects[_LINK])
        return {path: os.fsdecode(to) for path, to in targets.items() if isinstance(to, bytes)}

    def read(self, paths: Collection[str]) -> Mapping[str, bytes | Skipped]:
        return self._read(paths, self._objects[_FILE])

    def with_submodules(self) -> Tree:
        """Those that are checked out, each as it stands if its clone lacks the pinned commit."""
        inner: dict[str, Tree] = {}
        for folder, sha in self._objects[_SUBMODULE].items():
            root = self._repository.root / folder
            if (root / ".git").exists():
                try:
                    pinned = Repository(root).resolve(sha.decode())
                    inner[folder] = _CommitTree(Repository(root), pinned, {}).with_submodules()
                except GitError:
                    inner[folder] = FolderTree(root)
        return MountedTree(self, inner) if inner else self

    def _read(
        self, paths: Collection[str], known: Mapping[str, bytes]
    ) -> Mapping[str, bytes | Skipped]:
        found: dict[str, bytes | Skipped] = {path: Skipped(path, "no such file") for path in paths}
        blobs = {path: known[path] for path in found if path in known}
        found |= {p: self._contents[blob] for p, blob in blobs.items() if blob in self._contents}
        present = [path for path, blob in blobs.items() if blob not in self._contents]
        sizes = {}
        answers = self._ask("--batch-check=%(objectsize)", [blobs[p] for p in present]).splitlines()
        for path, size in zip(present, answers, strict=True):
            if not size.isdigit():
                found[path] = Skipped(path, "not in this clone")
            elif int(size) > MAX_FILE_BYTES:
                found[path] = Skipped(path, TOO_LARGE)
            else:
                sizes[path] = int(size)
        output, position = self._ask("--batch", [blobs[path] for path in sizes]), 0
        for path, length in sizes.items():
            start = output.index(b"\n", position) + 1
            found[path] = self._contents[blobs[path]] = output[start : start + length]
            position = start + length + 1
        return found

    def _ask(self, mode: str, blobs: Collection[bytes]) -> bytes:
        feed = b"".join(blob + b"\n" for blob in blobs)
        return self._repository.run("cat-file", mode, feed=feed) if blobs else b""
