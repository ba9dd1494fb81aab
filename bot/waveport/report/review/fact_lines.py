"""The summary's facts as named lines, worded once for Markdown and for a terminal."""

from collections.abc import Callable, Iterator, Sequence

from waveport.findings import Effect
from waveport.report.markdown import shortened
from waveport.report.wording import counted, in_words, new_findings, some
from waveport.review.additions import MAX_INCLUDERS
from waveport.review.explanation import Explanation
from waveport.review.facts import Mention
from waveport.review.review import Review
from waveport.vendors.targets import MI300X

MAX_NAMES = 6
MAX_PLACES = 3
MAX_CHECKS = 20

_BANDWIDTH = "MI300X's bandwidth (5.3 TB/s against an H100's 3.35)"
_ESTIMATES = {
    "memory-bound": f"Estimate: memory-bound, so {_BANDWIDTH} may make it up to 1.6× as fast.",
    "compute-bound": f"Estimate: compute-bound, so {_BANDWIDTH} is unlikely to help.",
    "unknown": "Whether it is memory-bound or compute-bound is unknown.",
}


def headline(review: Review) -> str:
    if not review.gpu_files and not review.findings:
        return "Triton kernels are not checked" if review.triton_files else "no GPU file changed"
    cards = ", ".join(target.card for target in review.policy.targets)
    skipped = f"; {counted(len(review.skipped), 'file')} skipped" if review.skipped else ""
    return new_findings((new.finding for new in review.findings), cards) + skipped


def estimate(review: Review, explanation: Explanation) -> str:
    """Empty for code that does not build, which has no speed."""
    if review.breaks_the_build:
        return ""
    if MI300X not in review.policy.targets and explanation.bound != "unknown":
        return f"Estimate: {explanation.bound}."
    return _ESTIMATES[explanation.bound]


Quoted = Callable[[str], str]
Located = Callable[[str, int], str]


def _names(items: Sequence[str], quoted: Quoted) -> str:
    return some([quoted(shortened(item, 100)) for item in items], MAX_NAMES)


def _mentions(items: Sequence[Mention], limit: int, quoted: Quoted, located: Located) -> str:
    return some([f"{_names([m.text], quoted)} at {located(m.path, m.line)}" for m in items], limit)


def fact_lines(review: Review, quoted: Quoted, located: Located) -> Iterator[tuple[str, str]]:
    """What is good to know. All untrusted text passes through `quoted` or `located`."""
    facts = review.facts
    if review.gpu_files:
        size = f"+{facts.lines_added:,} -{facts.lines_removed:,} lines"
        files = counted(facts.files, "GPU file")
        yield "Change", f"{size} in {files}; complexity {facts.complexity}/10"
        if facts.kernels:
            yield "Kernels", _names(facts.kernels, quoted)
        if facts.apis:
            yield "CUDA APIs", _names(facts.apis, quoted)
        if facts.libraries:
            pairs = [f"{each.name} ({each.counterpart} on AMD)" for each in facts.libraries]
            yield "Libraries", some(pairs, MAX_NAMES)
        yield "Wave width", _wave_width(review, located)
        if facts.sharding and MI300X in review.policy.targets:
            advice = "One MI300X's 192 GB may make a split for memory alone needless"
            yield "Multi-GPU", f"{_mentions(facts.sharding, MAX_PLACES, quoted, located)}. {advice}"
        yield "Porting difficulty", f"{facts.difficulty} ({facts.difficulty_reason})"


def caveat_lines(review: Review, quoted: Quoted, located: Located) -> Iterator[tuple[str, str]]:
    """What was not checked, or is checked less from now on. These are never folded away."""
    facts = review.facts
    if facts.new_ignores:
        yield "New ignore comments", _mentions(facts.new_ignores, MAX_CHECKS, quoted, located)
    if facts.loosened:
        checks = [
            f"{_names([each.name], quoted)} ({shortened(each.how, 300)})" for each in facts.loosened
        ]
        yield "Checks loosened or changed", some(checks, MAX_CHECKS)
    if review.includers_left_out:
        left_out = counted(review.includers_left_out, "file")
        limit = f"past the limit of {MAX_INCLUDERS}"
        yield "Not reviewed", f"{left_out} that a changed header reaches, {limit}"


def _wave_width(review: Review, located: Located) -> str:
    """Tells apart what the compiler will report and what it will let through."""
    findings = [new.anchored for new in review.problems if new.finding.about_wave_width]
    unnoticed = [each.at for each in findings if each.effect is not Effect.BUILD_ERROR]
    places = [*dict.fromkeys(located(at.path, at.line) for at in sorted(unnoticed))]
    clauses = [f"{in_words(places, MAX_PLACES)} can go wrong at run time"] if places else []
    if build_errors := len(findings) - len(unnoticed):
        clauses.append(f"causes {counted(build_errors, 'build error')}")
    all_clear = "nothing in the files analysed" if review.skipped else "no problem found"
    return "; ".join(clauses) or all_clear
