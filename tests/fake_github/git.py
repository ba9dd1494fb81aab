"""A bare git repository, which holds everything the fake knows about files."""

import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "Test" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "test@example.invalid" for role in ("AUTHOR", "COMMITTER")},
}


def git(folder, *arguments, stdin=b"", env=None):
    done = subprocess.run(
        ["git", *map(str, arguments)],
        cwd=folder,
        input=stdin,
        env=ENVIRONMENT | (env or {}),
        capture_output=True,
    )
    if done.returncode:
        raise RuntimeError(f"git {arguments}: {(done.stderr or done.stdout).decode()}")
    return done.stdout


@dataclass(frozen=True)
class Entry:
    mode: str
    type: str
    sha: str
    size: int | None


@dataclass(frozen=True)
class Symlink:
    """Stands for a file's content in a commit."""

    target: str


class BareRepository:
    def __init__(self, folder: Path):
        self.folder = folder
        self.refs = {}
        self._listings = {}
        self._commits_made = 0
        folder.mkdir(parents=True)
        self.run("init", "--bare", "--template=", "--initial-branch=main")
        self._objects = subprocess.Popen(
            ["git", "cat-file", "--batch"],
            cwd=folder,
            env=ENVIRONMENT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def close(self):
        self._objects.communicate()

    def run(self, *arguments, **options):
        return git(self.folder, *arguments, **options)

    def _line(self, *arguments, **options):
        return self.run(*arguments, **options).decode().strip()

    def read(self, name):
        """An object's (sha, type, content), or None."""
        self._objects.stdin.write(name.encode() + b"\n")
        self._objects.stdin.flush()
        header = self._objects.stdout.readline().decode().split()
        if not header[-1].isdigit():
            return None
        sha, kind, size = header
        return sha, kind, self._objects.stdout.read(int(size) + 1)[:-1]

    def resolve(self, name, kind="commit"):
        """The object of that kind which a branch, a ref or a SHA leads to, or None."""
        name = "main" if name == "HEAD" else name
        for ref in (name, f"refs/{name}", f"refs/heads/{name}"):
            name = self.refs.get(ref, name)
        found = self.read(f"{name}^{{{kind}}}") if name.isalnum() else None
        return found[0] if found else None

    def entries(self, tree):
        """Every file and folder under a commit or tree, by path."""
        if tree not in self._listings:
            listing = self._listings[tree] = {}
            for row in self.run("ls-tree", "-rtlz", tree).split(b"\0")[:-1]:
                facts, path = row.decode().split("\t", 1)
                mode, kind, sha, size = facts.split()
                listing[path] = Entry(mode, kind, sha, int(size) if kind == "blob" else None)
        return self._listings[tree]

    def file(self, commit, path):
        entry = self.entries(commit).get(path)
        return self.read(entry.sha)[2] if entry and entry.type == "blob" else None

    def parents(self, commit):
        header = self.read(commit)[2].decode().split("\n\n")[0]
        return [line[7:] for line in header.split("\n") if line.startswith("parent ")]

    def merge_base(self, one, other):
        return self._line("merge-base", one, other)

    def commits_between(self, base, head):
        return self._line("rev-list", "--reverse", f"{base}..{head}").split()

    def set_ref(self, ref, sha):
        self.run("update-ref", ref, sha)
        self.refs[ref] = sha

    def commit(self, parent, files, source=None):
        """A new commit: `parent`, then the folder `source`, then `files` (None deletes)."""
        tree = self.tree(parent, self._rows(files), source)
        return self.commit_tree(tree, [parent] if parent else [])

    def store(self, content):
        return self._line("hash-object", "-w", "--stdin", stdin=content)

    def message(self, commit):
        return self.read(commit)[2].decode().partition("\n\n")[2].rstrip()

    def tree(self, parent, rows, source=None):
        with tempfile.TemporaryDirectory() as scratch:
            env = {"GIT_INDEX_FILE": f"{scratch}/index"}
            if parent:
                self.run("read-tree", parent, env=env)
            if source:
                self.run(f"--work-tree={source}", "add", "--all", "--force", env=env)
            self.run("update-index", "-z", "--index-info", stdin=rows, env=env)
            return self._line("write-tree", env=env)

    def _rows(self, files):
        """Store the contents with one process, however many, and list them for the index."""
        stream, rows = [], []
        for mark, (path, content) in enumerate(files.items(), 1):
            mode = "100644"
            if isinstance(content, Symlink):
                mode, content = "120000", content.target
            data = content.encode() if isinstance(content, str) else content or b""
            stream.append(
                b"blob\nmark :%d\ndata %d\n%b\nget-mark :%d\n" % (mark, len(data), data, mark)
            )
            rows.append(("0" if content is None else mode, path))
        shas = self._line("fast-import", "--quiet", stdin=b"".join(stream)).split()
        return "".join(
            f"{mode} {sha}\t{path}\0" for (mode, path), sha in zip(rows, shas, strict=True)
        ).encode()

    def merge(self, ours, theirs):
        tree = self._line("merge-tree", "--write-tree", ours, theirs)
        return self.commit_tree(tree, [ours, theirs])

    def commit_tree(self, tree, parents, message=None):
        self._commits_made += 1  # equal changes made in the same second still differ
        options = [word for parent in parents for word in ("-p", parent)]
        message = message or f"Change {self._commits_made}"
        return self._line("commit-tree", tree, *options, "-m", message)
