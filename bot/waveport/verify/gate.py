"""`verify(base, candidate)`: every edit that waveport writes passes here, where a compiler is."""

from collections import Counter
from collections.abc import Callable, Iterable

from waveport.build.diagnostics import Diagnostic
from waveport.checks.sources import Checkout
from waveport.findings import Finding, Severity
from waveport.lazy import lazy
from waveport.project.files import may_be_gpu_file
from waveport.project.project import Project
from waveport.scan import scan
from waveport.trees.tree import OverlayTree
from waveport.verify.builds import Builds
from waveport.verify.candidate import Candidate
from waveport.verify.compilers import cuda_compiler, hip_compiler
from waveport.verify.evidence import Evidence, Outcome, not_run

SECONDS = 600


class Verification:
    """Each step is taken when it is first asked for. Nothing is written to the base's folder."""

    def __init__(
        self, base: Checkout, candidate: Candidate, seconds: int, progress: Callable[[str], None]
    ) -> None:
        self.base = base
        self.candidate = candidate
        tree = OverlayTree(base.project.tree, candidate.edits)
        self.edited = Project(tree, base.project.policy, like=base.project)
        self._seconds = seconds
        self._progress = progress
        self._hip = hip_compiler()
        compilers = self._hip, cuda_compiler()
        self._builds = Builds(base, candidate, self.edited, compilers, seconds, progress)

    @lazy
    def new_findings(self) -> list[Finding]:
        """Grave ones that the base lacks, whether or not a comment or a setting hides them."""
        paths = list(filter(may_be_gpu_file, self.candidate.edits))
        originals = [
            p for p in map(self.candidate.original, paths) if p in self.base.project.tree.paths()
        ]
        known = Counter(
            (f.rule, f.function) for f in scan(self.base.project, originals, originals).detected
        )
        found = []
        for finding in scan(self.edited, paths, paths).detected:
            known[finding.rule, finding.function] -= 1
            if known[finding.rule, finding.function] < 0 and finding.severity.reaches(
                Severity.HIGH
            ):
                found.append(finding)
        return found

    @lazy
    def amd_build(self) -> Evidence:
        return self._builds.for_amd()

    @lazy
    def nvidia_build(self) -> Evidence:
        return self._builds.for_nvidia()

    @lazy
    def emulation(self) -> Evidence:
        if self.amd_build.outcome is Outcome.FAILED:
            return not_run("It does not build for AMD yet.")
        from waveport.verify.comparison import Comparison  # `--fix` has no use for NumPy

        return Comparison(self.base, self.candidate, self.edited, self._progress).evidence()

    @lazy
    def new_amd_errors(self) -> list[Diagnostic]:
        """For an edit to code that need not build yet: those that the base does not draw."""
        if not self.amd_build.errors or not self._hip:
            return []
        sources = map(self.candidate.original, self.candidate.sources)
        before = [
            self._builds.amd_errors(self._hip, self.base.project, path)[0] for path in sources
        ]
        if any(error.missing_header for errors in before for error in errors):
            return []  # the compiler stopped there, so the rest is not known to be new
        return _beyond(self.amd_build.errors, (error for errors in before for error in errors))

    def harm(self) -> str | None:
        """What the edit breaks that worked before, by the scanner and both compilers."""
        for finding in self.new_findings:
            return f"it draws a new finding: {finding.title}"
        if self.nvidia_build.outcome is Outcome.FAILED:
            return self.nvidia_build.detail
        return next(
            (f"it draws a new error for AMD: {e.message}" for e in self.new_amd_errors), None
        )


def verify(
    base: Checkout,
    candidate: Candidate,
    *,
    seconds: int | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Verification:
    """`seconds` limits each build and each run."""
    return Verification(base, candidate, seconds or SECONDS, progress)


def _beyond(errors: Iterable[Diagnostic], known: Iterable[Diagnostic]) -> list[Diagnostic]:
    messages = {error.message for error in known}
    return [error for error in errors if error.message not in messages]
