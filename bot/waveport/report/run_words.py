"""What is said of a run, as plain text, so that the check run and the terminal agree."""

from collections import Counter

from waveport.runner.result import Backend, Benchmark, Entry, RunResult, Status
from waveport.runner.verdict import Verdict, judge


def headline(result: RunResult, wanted: Backend) -> str:
    verdict = judge(result, wanted)
    if result.error is not None and not result.checks:
        return "The run gave no result"
    if verdict is Verdict.NO_GPU:
        return f"No {'NVIDIA' if wanted == 'cuda' else 'AMD'} GPU ran this"
    place = f"on {result.gpu.name[:80]}" if result.gpu else "(not a GPU result)"
    statuses = Counter(entry.status for entry in result.checks)
    total = counted(len(result.checks), "check")
    if verdict is Verdict.FAILED:
        return f"{statuses[Status.FAILED] or 'Some'} of {total} failed {place}"
    if verdict is Verdict.ERROR:
        if not statuses[Status.ERROR]:
            return "The run did not finish"
        return f"{statuses[Status.ERROR]} of {total} gave no result {place}"
    if verdict is Verdict.NO_TESTS:
        if not result.checks:
            return "No test ran: waveport.toml declares no command or check"
        cause = "only benchmarks did" if statuses[Status.PASSED] else "every check was skipped"
        return f"No test ran: {cause}"
    skipped = f"; {statuses[Status.SKIPPED]} skipped" if statuses[Status.SKIPPED] else ""
    return f"{counted(statuses[Status.PASSED], 'check')} passed {place}{skipped}"


def provenance(result: RunResult) -> str:
    """What produced the result."""
    gpu = result.gpu
    if gpu is None and result.error is not None:  # perhaps before any device was looked for
        return "No GPU result was recorded."
    if gpu is None:
        caveat = "This says nothing of speed or of real hardware."
        return f"Back end: {result.backend}, with no GPU. {caveat}"
    cards = f"{gpu.count} × {gpu.name}" if gpu.count > 1 else gpu.name
    facts = [gpu.architecture, gpu.rocm and f"ROCm {gpu.rocm}", f"found by {gpu.detected_by}"]
    return f"Device: {cards} ({', '.join(filter(None, facts))})."


def tests_of(entry: Entry) -> str:
    counts = entry.tests.model_dump() if entry.tests else {}
    return ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items() if count)


def timed_entries(result: RunResult) -> list[Entry]:
    """Only a GPU's figures are shown, whatever the result holds."""
    return [entry for entry in result.checks if entry.benchmarks] if result.gpu else []


def throughput(benchmark: Benchmark) -> str:
    rates = ((benchmark.bytes_per_second, "B/s"), (benchmark.items_per_second, " items/s"))
    return ", ".join(_rate(rate, unit) for rate, unit in rates if rate is not None)


def duration(seconds: float) -> str:
    if seconds >= 60:
        return "{:.0f} min {:.0f} s".format(*divmod(round(seconds), 60))
    seconds = float(f"{seconds:.3g}")  # first, so that 999.7 µs becomes 1 ms
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _rate(rate: float, unit: str) -> str:
    rate = float(f"{rate:.3g}")
    for prefix, size in (("T", 1e12), ("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if rate >= size:
            return f"{rate / size:g} {prefix}{unit}"
    return f"{rate:g} {unit.strip()}"
