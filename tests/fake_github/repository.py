"""A repository on which the App is installed."""

from tests.corpus import CHECKOUT
from tests.fake_github.diffs import diff
from tests.fake_github.git import BareRepository
from tests.fake_github.merge_queue import MergeQueue
from tests.fake_github.pull_request import PullRequest
from tests.fake_github.records import new_id

RUN_WORKFLOW = "waveport-run.yml"


class Repository:
    default_branch = "main"

    def __init__(self, github, full_name, private, files, source):
        self.github = github
        self.id = new_id()
        self._name(full_name)
        self.private = private
        self.installation_id = github.installation_id
        self.collaborators = {"maintainer": "write", "author": "write"}
        self.secrets = {}
        self.caches = {}
        self.pull_requests = {}
        self.check_runs = []
        self.runs = []
        self.queue = MergeQueue(self)
        self.jobs_by_group = {}
        self._numbers_used = 0
        self._diffs = {}
        self.git = BareRepository(github.folder / f"{full_name}.git")
        self.git.set_ref("refs/heads/main", self.git.commit(None, files, source))

    def _name(self, full_name):
        self.full_name = full_name
        self.owner, self.name = full_name.split("/")
        self.html_url = f"https://github.example/{full_name}"

    def rename(self, full_name):
        github = self.github
        with github.lock:
            github.former_names[self.full_name.lower()] = self
            del github.repositories[self.full_name.lower()]
            self._name(full_name)
            github.repositories[full_name.lower()] = self

    def tip(self, branch="main"):
        return self.git.refs.get(f"refs/heads/{branch}")

    def commit(self, files, branch="main"):
        """Commit to a branch; a new one starts at the default branch."""
        with self.github.lock:
            sha = self.git.commit(self.tip(branch) or self.tip(), files)
            self.git.set_ref(f"refs/heads/{branch}", sha)
        return sha

    def install_workflow(self, name=RUN_WORKFLOW):
        """Copy in the workflow that the project ships."""
        shipped = (CHECKOUT / "deploy" / "workflows" / name).read_bytes()
        return self.commit({f".github/workflows/{name}": shipped})

    def open_pull_request(
        self, files, draft=False, fork=False, base="main", title="Tune a kernel", **attributes
    ):
        with self.github.acting():
            head = self.git.commit(self.tip(base), files)
            return self.add_pull_request(head, title, base, draft, fork, **attributes)

    def add_pull_request(self, head, title, base, draft=False, fork=False, **attributes):
        with self.github.lock:
            self._numbers_used += 1
            pull_request = PullRequest(self, self._numbers_used, title, base, draft, fork)
            vars(pull_request).update(attributes)
            self.pull_requests[pull_request.number] = pull_request
            pull_request.move_head(head)
            pull_request.announce("opened")
        return pull_request

    def permission_of(self, login):
        return self.collaborators.get(login, "none" if self.private else "read")

    def diff(self, old, new, context=3):
        key = (old, new, context)
        if key not in self._diffs:
            self._diffs[key] = {file.path: file for file in diff(self.git, *key)}
        return self._diffs[key]

    def shows_patch(self, file):
        return 0 < len(file.patch.encode()) <= self.github.patch_limit
