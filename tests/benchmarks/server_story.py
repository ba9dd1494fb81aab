"""One pull request of the fault run: what its author does, and what must stand on it at the end."""

from collections import Counter

from tests.handlers.material import CLEAN, FAILING, MI300X, NARROW_BALLOT, REVIEW, WIDE_BALLOT
from tests.handlers.material import uploaded as result_of
from waveport.findings import COPIES_OF_AN_IDIOM

EVENTS = 8  # opening it, and what follows


class Story:
    def __init__(self, repository, chance, has_runner):
        self._repository, self._chance, self._has_runner = repository, chance, has_runner
        self._kind = chance.choices(
            ["bugs", "closed", "clean", "prose", "queued"], [6, 1, 1, 1, 1]
        )[0]
        self._bugs = {}  # by path, whether it is still there
        self._waits = False
        self.events = 0
        self.pr = None
        self.group = None
        self._group_was_awaited = False

    def advance(self):
        """False while the author waits for the bot."""
        closes = self._kind == "closed" and self.events == EVENTS - 1
        if (closes or self._waits) and not self._is_answered():
            return False
        if self.group and self._group_was_awaited and not self._group_has_ended():
            return False
        self._waits = self._chance.random() < 0.3
        if self.group:
            self._repository.queue.remove(self.group)
        elif self._kind == "queued" and self.events == EVENTS - 2:
            self.group = self._repository.queue.add(self.pr)
            self._group_was_awaited = self._chance.random() < 0.7
        elif self.pr is None:
            self.pr = self._repository.open_pull_request(self._change())
        elif closes:
            self.pr.close()
        else:
            self.pr.push(self._change())
        self.events += 1
        return True

    def _change(self):
        if self._kind == "prose":
            return {"notes.md": f"Take {self.events}\n"}
        # An author fixes only what was pointed out, so each bug is owed exactly one thread.
        fixable = [thread.path for thread in self.pr.threads] if self.pr else []
        fixable = [path for path in fixable if self._bugs.get(path)]
        if fixable and self._chance.random() < 0.5:
            self._bugs[fixable[0]] = False
            return {fixable[0]: _kernel(WIDE_BALLOT, fixable[0])}
        if self._kind == "queued":  # a file of its own, so that its group is a change
            return {f"queued{id(self)}.cu": f"// take {self.events}\n{CLEAN}"}
        would_be_grouped = sum(self._bugs.values()) + 1 >= COPIES_OF_AN_IDIOM
        is_harmless = self._kind == "clean" or (self.events and self._chance.random() < 0.5)
        if is_harmless or would_be_grouped:
            return {"twice.cu": f"// take {self.events}\n{CLEAN}"}
        path = f"k{self.events}.cu"
        self._bugs[path] = True
        return {path: _kernel(NARROW_BALLOT, path)}

    def _is_answered(self):
        return REVIEW in self.pr.checks and self.pr.checks[REVIEW].conclusion

    def _group_has_ended(self):
        ended = [check for check in self.group.checks.values() if check.conclusion]
        return len(ended) == 1 + self._has_runner

    def faults(self):
        pr, left = self.pr, sum(self._bugs.values())
        threads = sorted((thread.path, thread.resolved) for thread in pr.threads)
        if threads != sorted((path, not there) for path, there in self._bugs.items()):
            yield f"threads {threads} for the bugs {self._bugs}"
        if len(pr.comments) != bool(self._bugs):
            yield f"{len(pr.comments)} summaries"
        elif self._bugs and pr.head_sha[:7] not in pr.summary:
            yield "the summary is about another commit"
        elif left and f"{left} new finding" not in pr.summary:
            yield f"the summary does not count {left} findings"

        commits = {*pr.heads, self.group and self.group.head_sha}
        checks = [check for check in self._repository.check_runs if check.head_sha in commits]
        runs = [run for run in self._repository.runs if run.inputs["sha"] in commits]
        if unfinished := [each for each in checks + runs if each.status != "completed"]:
            yield f"unfinished: {unfinished}"
        made = Counter([(c.head_sha, c.name) for c in checks] + [r.inputs["sha"] for r in runs])
        if doubled := [what for what, count in made.items() if count > 1]:
            yield f"doubled: {doubled}"
        found = {name: check.conclusion for name, check in pr.checks.items()}
        if found not in self._right_checks(left):
            yield f"the head's checks are {found}"
        if self.group:
            found = {name: check.conclusion for name, check in self.group.checks.items()}
            if found not in self._right_group_checks():
                yield f"the merge group's checks are {found}"

    def _right_group_checks(self):
        review = {REVIEW: "success"}
        if not self._has_runner:
            return [review]
        ran = review | {MI300X: "success" if _passes(self.group.head_sha) else "failure"}
        return [ran] if self._group_was_awaited else [ran, review | {MI300X: "cancelled"}]

    def _right_checks(self, bugs_left):
        review = {REVIEW: "neutral" if bugs_left else "success"}
        if not self._has_runner:
            return [review]
        if self._kind == "prose":
            return [review | {MI300X: "skipped"}]
        ran = review | {MI300X: "success" if _passes(self.pr.head_sha) else "failure"}
        return [ran, review | {MI300X: "cancelled"}] if self._kind == "closed" else [ran]


def finish(run):
    """Whether a commit's tests pass follows from its SHA, so a result on the wrong one shows."""
    if _passes(run.inputs["sha"]):
        run.finish(artifacts=result_of(run))
    else:
        run.finish("failure", result_of(run, checks=(FAILING,)))


def _passes(sha):
    return int(sha, 16) % 2 == 0


def _kernel(text, path):
    name = path.removesuffix(".cu")
    return text.replace("count_positive", name).replace("votes", f"votes_{name}")
