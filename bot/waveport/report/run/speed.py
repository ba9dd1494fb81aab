"""What is said of a run's benchmarks, as plain text."""

from statistics import geometric_mean

from waveport.report.run.words import duration
from waveport.report.wording import counted
from waveport.results import Benchmark, Comparison, Entry

COLUMNS = ("Benchmark", "Best", "Median", "Slowest", "Throughput", "Samples", "Against the base")


def cells(figure: Benchmark) -> list[str]:
    """One for each of `COLUMNS`. Only the first holds text that the runner chose."""
    times = figure.best_seconds, figure.seconds, figure.slowest_seconds
    return [
        f"{figure.name}: {figure.part}" if figure.part else figure.name,
        *("" if seconds is None else duration(seconds) for seconds in times),
        throughput(figure),
        str(figure.samples),
        difference(figure.against_base) if figure.against_base else "",
    ]


def throughput(figure: Benchmark) -> str:
    rates = (
        (figure.flops_per_second, "FLOPS", figure.peak_flops_per_second),
        (figure.bytes_per_second, "B/s", figure.peak_bytes_per_second),
        (figure.items_per_second, " items/s", None),
    )
    return ", ".join(
        _rate(rate, unit) + (f" ({rate / peak:.0%} of peak)" if peak else "")
        for rate, unit, peak in rates
        if rate is not None
    )


def difference(comparison: Comparison) -> str:
    ratio, low, high = (
        f"{min(each, 1e6) - 1:+.1%}" for each in (comparison.ratio, comparison.low, comparison.high)
    )
    change = "no clear change" if comparison.change == "none" else comparison.change
    return f"{change}: {ratio} ({low} to {high}) from {duration(comparison.other_seconds)}"


def conclusions(entry: Entry) -> list[str]:
    lines = []
    wholes = [each for each in entry.benchmarks if each.part is None] or entry.benchmarks
    if len(wholes) > 1 and all(each.seconds for each in wholes):
        mean = duration(geometric_mean(each.seconds for each in wholes))
        lines.append(f"Geometric mean of {counted(len(wholes), 'benchmark')}: {mean}.")
    if tuning := entry.tuning:
        sweep = f"Tried {tuning.tried:,} of {counted(tuning.settings, 'setting')}"
        sweep += f", of which {tuning.rejected:,} did not pass" if tuning.rejected else ""
        best = f"The fastest correct one is {tuning.best}, at {duration(tuning.seconds)}"
        if tuning.against_default:
            best += f". Against {tuning.default}, {difference(tuning.against_default)}"
        elif tuning.best == tuning.default:
            best += ", which is the default"
        lines.append(f"{sweep}. {best}.")
    return lines


def _rate(rate: float, unit: str) -> str:
    rate = float(f"{rate:.3g}")
    for prefix, size in (("T", 1e12), ("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if rate >= size:
            return f"{rate / size:g} {prefix}{unit}"
    return f"{rate:g} {unit.strip()}"
