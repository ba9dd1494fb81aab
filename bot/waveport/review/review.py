"""A change, reviewed: everything that the bot may say about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from waveport.config import CONFIG_FILE
from waveport.cpp.limits import MIB, budget
from waveport.findings import Edit, Effect, Finding, Severity, Skipped
from waveport.policy import Policy
from waveport.review.additions import find_additions
from waveport.review.beyond import in_runner_paths
from waveport.review.causes import NewFinding
from waveport.review.facts import Facts, gather_facts
from waveport.review.scope import EVERYTHING, Scope
from waveport.review.sides import ReviewSides
from waveport.trees.change import Change

MAX_SECONDS = 180.0  # of CPU time
MAX_BYTES = 600 * MIB


@dataclass(frozen=True)
class Review:
    findings: tuple[NewFinding, ...]  # worst first, notes included
    skipped: tuple[Skipped, ...]
    gpu_files: tuple[str, ...]  # changed or deleted, or including a changed header
    includers_left_out: int
    facts: Facts
    policy: Policy
    sides: ReviewSides = field(repr=False, compare=False)
    # For suggestions alone: `--fix` and `/port fix` mend these with the compatibility header.
    guarded_fixes: Mapping[Finding, tuple[Edit, ...]] = field(default_factory=dict, compare=False)
    triton_files: tuple[str, ...] = ()  # with changed kernels, which `skipped` names
    build_files: tuple[str, ...] = ()  # changed, and building GPU code

    @property
    def calls_for_a_run(self) -> bool:
        named = in_runner_paths(self.sides.change.files, self.policy)
        return bool(self.gpu_files or self.triton_files or self.build_files or named)

    @property
    def problems(self) -> tuple[NewFinding, ...]:
        """The findings that are more than notes."""
        return tuple(new for new in self.findings if new.finding.severity is not Severity.NOTE)

    @property
    def notes(self) -> tuple[NewFinding, ...]:
        return tuple(new for new in self.findings if new.finding.severity is Severity.NOTE)

    @property
    def breaks_the_build(self) -> bool:
        return any(new.finding.effect is Effect.BUILD_ERROR for new in self.problems)

    @property
    def fails(self) -> bool:
        threshold = self.policy.fail_on
        return threshold is not None and any(
            new.finding.severity.reaches(threshold) for new in self.findings
        )

    @property
    def is_unfinished(self) -> bool:
        return any(each.unfinished for each in self.skipped)

    @property
    def needs_summary(self) -> bool:
        return bool(self.problems or self.facts.new_ignores or self.facts.loosened)


def review_change(
    change: Change,
    policy: Policy,
    scope: Scope = EVERYTHING,
    config_path: str = CONFIG_FILE,
    later: Review | None = None,
) -> Review:
    """`later` is the review of the next commit, whose work on unchanged files is used again."""
    sides = ReviewSides(change, policy, later.sides if later else None)
    with budget(MAX_SECONDS, MAX_BYTES):
        # The rest is for the base, and for describing the files that the scan did get through.
        additions = find_additions(sides, scope, budget(MAX_SECONDS / 2, MAX_BYTES * 2 // 3))
        facts = gather_facts(sides, additions, config_path)
    return Review(
        findings=additions.findings,
        skipped=additions.skipped,
        gpu_files=(*additions.changed, *additions.deleted, *additions.includers),
        includers_left_out=additions.includers_left_out,
        facts=facts,
        policy=policy,
        sides=sides,
        triton_files=additions.triton_files,
        build_files=additions.build_files,
    )


def review_for_comments(change: Change, policy: Policy) -> Review:
    from waveport.port.suggesting import guarded_fixes  # a scan has no use for the port

    review = review_change(change, policy)
    findings = [new.finding for new in review.problems]
    return replace(review, guarded_fixes=guarded_fixes(review.sides.head.project, findings))
