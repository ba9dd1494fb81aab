"""A merge queue, which merges a pull request once its group has the required checks."""

from dataclasses import dataclass

SATISFYING = ("success", "neutral", "skipped")


@dataclass(eq=False)
class MergeGroup:
    pull_request: object
    base_sha: str
    head_sha: str

    @property
    def head_ref(self):
        pr = self.pull_request
        return f"refs/heads/gh-readonly-queue/{pr.base}/pr-{pr.number}-{self.base_sha}"

    @property
    def checks(self):
        runs = self.pull_request.repository.check_runs
        return {run.name: run for run in runs if run.head_sha == self.head_sha}


class MergeQueue:
    def __init__(self, repository):
        self.repository = repository
        self.required = []
        self.groups = []

    def lacks(self, commit):
        """The required checks that a pull request or a group has not satisfied."""
        ended = {name: run.conclusion for name, run in commit.checks.items()}
        return [name for name in self.required if ended.get(name) not in SATISFYING]

    def add(self, pr):
        repository = self.repository
        with repository.github.acting():
            assert not self.lacks(pr), f"It cannot be queued without {self.lacks(pr)}"
            base = self.groups[-1].head_sha if self.groups else repository.tip(pr.base)
            group = MergeGroup(pr, base, repository.git.merge(base, pr.head_sha))
            repository.git.set_ref(group.head_ref, group.head_sha)
            self.groups.append(group)
            self._announce("checks_requested", group)
        return group

    def remove(self, group):
        with self.repository.github.acting():
            self.groups.remove(group)
            self._announce("destroyed", group, reason="dequeued")

    def merge_what_is_ready(self):
        with self.repository.github.acting():
            while self.groups and not self.lacks(self.groups[0]):
                group = self.groups.pop(0)
                pr = group.pull_request
                self.repository.git.set_ref(f"refs/heads/{pr.base}", group.head_sha)
                self._announce("destroyed", group, reason="merged")
                pr.state = "closed"
                pr.announce("closed")

    def _announce(self, action, group, **details):
        shown = {
            "head_sha": group.head_sha,
            "head_ref": group.head_ref,
            "base_sha": group.base_sha,
            "base_ref": f"refs/heads/{group.pull_request.base}",
        }
        self.repository.github.announce(
            "merge_group", action, self.repository, "maintainer", merge_group=shown, **details
        )
