"""One pull request of the fault run: what its author does, and what must stand on it at the end."""

from collections import Counter

from tests.handlers.material import CLEAN, FAILING, MI300X, NARROW_BALLOT, REVIEW, WIDE_BALLOT
from tests.handlers.material import uploaded as result_of

EVENTS = 8  # opening it, and what follows


class Story:
    def __init__(self, repository, chance, has_runner):
        self._repository, self._chance, self._has_runner = repository, chance, has_runner
        self._kind = chance.choices(["bugs", "closed", "clean", "prose"], [7, 1, 1, 1])[0]
        self._bugs = {}  # by path, whether it is still there
        self._waits = False
        self.events = 0
        self.pr = None

    def advance(self):
        """False while the author waits for the bot."""
        closes = self._kind == "closed" and self.events == EVENTS - 1
        if (closes or self._waits) and not self._is_answered():
            return False
        self._waits = self._chance.random() < 0.3
        if self.pr is None:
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
        if self._kind == "clean" or (self.events and self._chance.random() < 0.5):
            return {"twice.cu": f"// take {self.events}\n{CLEAN}"}
        path = f"k{self.events}.cu"
        self._bugs[path] = True
        return {path: _kernel(NARROW_BALLOT, path)}

    def _is_answered(self):
        return REVIEW in self.pr.checks and self.pr.checks[REVIEW].conclusion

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

        checks = [check for check in self._repository.check_runs if check.head_sha in pr.heads]
        runs = [run for run in self._repository.runs if run.inputs["sha"] in pr.heads]
        if unfinished := [each for each in checks + runs if each.status != "completed"]:
            yield f"unfinished: {unfinished}"
        made = Counter([(c.head_sha, c.name) for c in checks] + [r.inputs["sha"] for r in runs])
        if doubled := [what for what, count in made.items() if count > 1]:
            yield f"doubled: {doubled}"
        found = {name: check.conclusion for name, check in pr.checks.items()}
        if found not in self._right_checks(left):
            yield f"the head's checks are {found}"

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
