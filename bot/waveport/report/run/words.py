"""What is said of a run, as plain text, so that the check run and the terminal agree."""

from collections import Counter

from waveport.report.build import words as build_words
from waveport.report.run import inferred
from waveport.report.wording import counted
from waveport.results import Backend, Entry, RunResult, Status
from waveport.runner.verdict import Verdict, falls_short, judge


def headline(result: RunResult, wanted: Backend) -> str:
    if not result.inferred:
        return _of_build_and_checks(result, wanted)
    rest = _of_build_and_checks(result.model_copy(update={"inferred": ()}), wanted)
    if (
        result.checks
        or result.error
        or wanted != "emulator"
        or (result.build and result.build.errors)
    ):
        return f"{rest}. {inferred.headline(result)}"
    build = result.build
    decides = judge(result, wanted) is Verdict.BUILD_ONLY
    if build and build.files and (decides or falls_short(build)):
        return f"{build_words.headline(build)}. {inferred.headline(result)}"
    return inferred.headline(result)


def _of_build_and_checks(result: RunResult, wanted: Backend) -> str:
    build = result.build
    of_checks = _of_checks(result.model_copy(update={"build": None}), wanted)
    if build is None or not build_words.is_worth_showing(build, alone=False):
        return of_checks
    verdict, of_build = judge(result, wanted), build_words.headline(build)
    if verdict is Verdict.NO_GPU:
        return f"{_no_gpu(wanted)}. {of_build}"
    if not result.checks and result.error is None:
        return of_build if build.errors else f"{of_build}; no test ran (not a GPU result)"
    if build.errors or build.status is Status.ERROR or verdict is Verdict.UNAFFECTED:
        return f"{of_build}. {of_checks}"
    return "; ".join([of_checks, *build_words.losses(build)])


def _no_gpu(wanted: Backend) -> str:
    return f"No {'NVIDIA' if wanted == 'cuda' else 'AMD'} GPU ran this"


def _of_checks(result: RunResult, wanted: Backend) -> str:
    verdict = judge(result, wanted)
    if result.error is not None and not result.checks:
        return "The run gave no result"
    if verdict is Verdict.NO_GPU:
        return _no_gpu(wanted)
    if verdict is Verdict.UNAFFECTED:
        return "Nothing ran: the change affects no check"
    place = _place(result)
    statuses = Counter(entry.status for entry in result.checks)
    total = counted(len(result.checks), "check")
    if verdict is Verdict.FAILED:
        also = f"; {statuses[Status.ERROR]} gave no result" if statuses[Status.ERROR] else ""
        return f"{statuses[Status.FAILED] or 'Some'} of {total} failed {place}{also}"
    if verdict is Verdict.ERROR:
        if not statuses[Status.ERROR]:
            return "The run did not finish"
        return f"{statuses[Status.ERROR]} of {total} gave no result {place}"
    if verdict is Verdict.NO_TESTS:
        if not result.checks:
            return "No test ran: no command or check is declared"
        cause = "only benchmarks did" if statuses[Status.PASSED] else "every check was skipped"
        return f"No test ran: {cause}"
    skipped = f"; {statuses[Status.SKIPPED]} skipped" if statuses[Status.SKIPPED] else ""
    changes = Counter(
        figure.against_base.change
        for entry in timed_entries(result)
        for figure in entry.benchmarks
        if figure.against_base and figure.part is None
    )
    speed = "".join(
        f"; {counted(changes[change], 'benchmark')} {change}"
        for change in ("slower", "faster")
        if changes[change]
    )
    return f"{counted(statuses[Status.PASSED], 'check')} passed {place}{skipped}{speed}"


def _place(result: RunResult) -> str:
    if result.gpu:
        return f"on {result.gpu.name[:80]}"
    if result.simulated:
        return "in a simulator (not a GPU result)"
    return "in CPU emulation (not a GPU result)" if _emulated(result) else "(not a GPU result)"


def _emulated(result: RunResult) -> bool:
    cases = (case for entry in result.checks for case in entry.cases)
    return any(case.wave and case.status in (Status.PASSED, Status.FAILED) for case in cases)


def provenance(result: RunResult) -> str:
    """What produced the result."""
    gpu = result.gpu
    if gpu is None and result.error is not None:  # perhaps before any device was looked for
        return "No GPU result was recorded."
    if gpu is None:
        caveat = "This says nothing of speed or of real hardware."
        if result.simulated:
            return f"Back end: {result.backend}, on a simulated {result.simulated}. {caveat}"
        how = " Kernels are checked in CPU emulation, at wave 32 and wave 64." * _emulated(result)
        return f"Back end: {result.backend}, with no GPU.{how} {caveat}"
    cards = f"{gpu.count} × {gpu.name}" if gpu.count > 1 else gpu.name
    facts = [gpu.architecture, gpu.rocm and f"ROCm {gpu.rocm}", f"found by {gpu.detected_by}"]
    through = f" Programs were started through: {result.prefix}" if result.prefix else ""
    return f"Device: {cards} ({', '.join(filter(None, facts))}).{through}"


def tests_of(entry: Entry) -> str:
    counts = entry.tests.model_dump() if entry.tests else {}
    return ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items() if count)


def timed_entries(result: RunResult) -> list[Entry]:
    """Only a GPU's figures are shown, whatever the result holds."""
    return [entry for entry in result.checks if entry.benchmarks] if result.gpu else []


def remarks(entry: Entry) -> list[str]:
    knobs = entry.knobs
    if knobs is None:
        return list(entry.warnings)
    setting = f" ({knobs.setting})" if knobs.setting else ""
    return [f"Knobs: {knobs.loaded} loaded, {knobs.skipped} skipped{setting}.", *entry.warnings]


def duration(seconds: float) -> str:
    if seconds >= 60:
        return "{:.0f} min {:.0f} s".format(*divmod(round(seconds), 60))
    seconds = float(f"{seconds:.3g}")  # first, so that 999.7 µs becomes 1 ms
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"
