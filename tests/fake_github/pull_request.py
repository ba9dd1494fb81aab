"""A pull request: what people do to it, and what stands on it."""

from tests.fake_github import payloads
from tests.fake_github.diffs import follow
from tests.fake_github.records import Comment, Thread, new_id, now
from tests.fake_github.routing import require


class PullRequest:
    def __init__(self, repository, number, title, base, draft, fork):
        self.repository = repository
        self.github = repository.github
        self.id = new_id()
        self.number = number
        self.title = title
        self.body = None
        self.base = base
        self.branch = f"change-{number}"
        self.draft = draft
        self.fork = fork
        self.author = "outsider" if fork else "author"
        self.state = "open"
        self.labels = []
        self.heads = []
        self.threads = []
        self.reviews = []
        self.comments = []

    # What stands on it

    @property
    def html_url(self):
        return f"{self.repository.html_url}/pull/{self.number}"

    @property
    def head_sha(self):
        return self.heads[-1]

    @property
    def summary(self):
        bots = [each.body for each in self.comments if each.author.endswith("[bot]")]
        ours = [body for body in bots if not body.startswith("<!-- waveport:reply")]
        assert len(ours) <= 1, f"The App has {len(ours)} comments in the conversation"
        return ours[0] if ours else None

    @property
    def checks(self):
        runs = self.repository.check_runs
        return {run.name: run for run in runs if run.head_sha == self.head_sha}

    def read(self, path):
        with self.github.lock:
            return self.repository.git.file(self.head_sha, path).decode()

    def files(self, head=None):
        head = head or self.head_sha
        if head not in self._merge_bases:
            self._merge_bases[head] = self.repository.git.merge_base(self.base_sha, head)
        return self.repository.diff(self._merge_bases[head], head)

    # Commits

    def push(self, files, force=False):
        """Add a commit, or with `force` replace the last one."""
        git = self.repository.git
        with self.github.acting():
            parent = git.parents(self.head_sha)[0] if force else self.head_sha
            return self.synchronize(git.commit(parent, files))

    def merge_base_branch(self):
        with self.github.acting():
            tip = self.repository.tip(self.base)
            return self.synchronize(self.repository.git.merge(self.head_sha, tip))

    def apply_suggestion(self, thread):
        assert thread.suggestion is not None, f"No suggestion in: {thread.body}"
        assert not thread.outdated and thread.side == "RIGHT" and self.state == "open"
        with self.github.lock:
            lines = self.repository.git.file(self.head_sha, thread.path).split(b"\n")
        ending = b"\r" if lines[thread.line - 1].endswith(b"\r") else b""
        suggested = thread.suggestion.replace("\r\n", "\n").encode().split(b"\n")[:-1]
        first = thread.start_line or thread.line
        lines[first - 1 : thread.line] = [line + ending for line in suggested]
        return self.push({thread.path: b"\n".join(lines)})

    def synchronize(self, sha, by=None):
        before = self.head_sha
        self.move_head(sha)
        if self.state == "open":
            self.announce("synchronize", by=by, before=before, after=sha)
        return sha

    def move_head(self, sha):
        self.heads.append(sha)
        self.repository.git.set_ref(f"refs/pull/{self.number}/head", sha)
        if not self.fork:
            self.repository.git.set_ref(f"refs/heads/{self.branch}", sha)
        self._follow_base()
        suite = payloads.check_suite(self.repository, sha, self.github.app)
        if not self.fork:
            self.github.announce(
                "check_suite", "requested", self.repository, self.author, check_suite=suite
            )

    def _follow_base(self):
        # As on GitHub, `base.sha` stays behind while only the base branch moves.
        self.base_sha = self.repository.tip(self.base)
        self._merge_bases = {}
        for thread in self.threads:
            self._place(thread)

    # Its state

    def mark_ready(self):
        self._change("ready_for_review", draft=False)

    def close(self):
        self._change("closed", state="closed")

    def reopen(self):
        self._change("reopened", state="open")

    def _change(self, action, **attributes):
        with self.github.acting():
            vars(self).update(attributes)
            self.announce(action)

    def label(self, name):
        with self.github.acting():
            self.labels.append(name)
            self.announce("labeled", by="maintainer", label={"name": name})

    def unlabel(self, name):
        with self.github.acting():
            self.labels.remove(name)
            self.announce("unlabeled", by="maintainer", label={"name": name})

    def edit_title(self, title):
        with self.github.acting():
            changes = {"title": {"from": self.title}}
            self.title = title
            self.announce("edited", changes=changes)

    def change_base(self, branch):
        with self.github.acting():
            changes = {"base": {"ref": {"from": self.base}, "sha": {"from": self.base_sha}}}
            self.base = branch
            self._follow_base()
            self.announce("edited", changes=changes)

    def delete(self):
        with self.github.lock:
            del self.repository.pull_requests[self.number]

    def announce(self, action, event="pull_request", by=None, **details):
        self.updated_at = now()
        if event == "pull_request":
            details["number"] = self.number
        if event == "issue_comment":
            details["issue"] = payloads.issue(self)
        else:
            details["pull_request"] = payloads.pull_request(self)
        self.github.announce(event, action, self.repository, by or self.author, **details)

    # Comments

    def comment(self, body, by="maintainer"):
        with self.github.acting():
            comment = Comment(body, by)
            self.comments.append(comment)
            self.announce_comment("created", comment)
        return comment

    def edit_comment(self, comment, body):
        with self.github.acting():
            comment.body = body
            self.announce_comment("edited", comment)

    def delete_comment(self, comment):
        with self.github.acting():
            self.comments.remove(comment)
            self.announce_comment("deleted", comment)

    def announce_comment(self, action, comment):
        shown = payloads.issue_comment(self, comment)
        self.announce(action, "issue_comment", comment.author, comment=shown)

    def comment_on_line(self, path, line, body, by="maintainer"):
        with self.github.acting():
            thread = self.draft_thread({"path": path, "line": line}, Comment(body, by))
            self.add_thread(thread)
        return thread

    def reply(self, thread, body, by="maintainer"):
        with self.github.acting():
            comment = Comment(body, by)
            thread.comments.append(comment)
            self._announce_review_comment(thread, comment)
        return comment

    def resolve(self, thread, by="maintainer"):
        thread.resolved_by = by

    def unresolve(self, thread):
        thread.resolved_by = None

    def draft_thread(self, anchor, comment, commit=None):
        """A thread that is not yet posted. Refuses an anchor that the commit's diff lacks."""
        commit = commit or self.head_sha
        path, line, start = anchor.get("path"), anchor.get("line"), anchor.get("start_line")
        side = anchor.get("side", "RIGHT")
        require(side in ("LEFT", "RIGHT"), "Side is not included in the list")
        require(anchor.get("start_side", side) == side, "Start side must match the side")
        require(commit in self.heads, "The commit is not part of the pull request")
        require(path in self.files(commit), "Path could not be resolved")
        require(isinstance(line, int), "Line could not be resolved")
        require(start is None or start < line, "Start line must precede the end line")
        first = line if start is None else start
        require(self._shows(commit, path, side, first, line), "Line could not be resolved")
        return Thread(path, line, start, side, commit, [comment])

    def add_thread(self, thread):
        self._place(thread)
        self.threads.append(thread)
        self._announce_review_comment(thread, thread.comments[0])

    def _announce_review_comment(self, thread, comment):
        shown = payloads.review_comment(self, thread, comment)
        self.announce("created", "pull_request_review_comment", comment.author, comment=shown)

    def _shows(self, commit, path, side, first, last):
        file = self.files(commit).get(path)
        hunks = file.hunks(side) if file and self.repository.shows_patch(file) else []
        return any(first in hunk and last in hunk for hunk in hunks)

    def _place(self, thread):
        """A thread moves with its lines, and is outdated once they change or leave the diff."""
        span = (thread.original_start_line or thread.original_line, thread.original_line)
        since = self.repository.diff(thread.original_commit, self.head_sha, context=0)
        if thread.side == "RIGHT" and thread.path in since:
            span = follow(since[thread.path], *span)
        if span and self._shows(self.head_sha, thread.path, thread.side, *span):
            thread.start_line, thread.line = thread.original_start_line and span[0], span[1]
        else:
            thread.start_line = thread.line = None

    # Checks

    def press(self, check, button, by="maintainer"):
        names = {each[key]: each for each in check.actions for key in ("label", "identifier")}
        assert button in names and check.buttons, f"The check shows only {check.buttons}"
        pressed = {"identifier": names[button]["identifier"]}
        self._announce_check("requested_action", check, by, requested_action=pressed)

    def rerun(self, check, by="maintainer"):
        self._announce_check("rerequested", check, by)

    def _announce_check(self, action, check, by, **details):
        with self.github.acting():
            shown = payloads.check_run(self.repository, check)
            self.github.announce(
                "check_run", action, self.repository, by, check_run=shown, **details
            )

    def rerun_all(self, by="maintainer"):
        with self.github.acting():
            suite = payloads.check_suite(self.repository, self.head_sha, self.github.app)
            self.github.announce(
                "check_suite", "rerequested", self.repository, by, check_suite=suite
            )
