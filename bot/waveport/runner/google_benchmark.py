"""Reads the JSON that Google Benchmark writes with `--benchmark_out`."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median
from typing import BinaryIO, Literal

from pydantic import BaseModel, ValidationError

from waveport.results import Amount, Benchmark, Count, Failure

_UNITS_PER_SECOND = {"ns": 1e9, "us": 1e6, "ms": 1e3, "s": 1.0}


@dataclass(frozen=True)
class BenchmarkReport:
    benchmarks: tuple[Benchmark, ...]
    failures: tuple[Failure, ...]


class _Row(BaseModel):
    name: str
    run_name: str | None = None
    aggregate_name: str | None = None
    repetitions: Count = 1
    error_occurred: bool = False
    error_message: str = ""
    skipped: bool = False


class _Timing(BaseModel):
    real_time: Amount
    time_unit: Literal["ns", "us", "ms", "s"] = "ns"
    bytes_per_second: Amount | None = None
    items_per_second: Amount | None = None


def read_benchmarks(file: BinaryIO) -> BenchmarkReport:
    """One figure per benchmark. Raises `ValueError` with the cause."""
    try:
        document = json.load(file)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not valid JSON ({error})") from None
    if not isinstance(document, dict) or not isinstance(document.get("benchmarks"), list):
        raise ValueError('it has no "benchmarks" list')

    failures: dict[str, Failure] = {}
    timings: dict[str, dict[str | None, list[_Timing]]] = {}
    repetitions: dict[str, int] = {}
    for number, raw in enumerate(document["benchmarks"], start=1):
        try:
            row = _Row.model_validate(raw)
            name = row.run_name or row.name
            if row.error_occurred:
                failures[name] = Failure(name=name, message=row.error_message)
            # The other aggregates (stddev, cv, BigO, RMS) are not times of an iteration.
            elif not row.skipped and row.aggregate_name in (None, "median", "mean"):
                by_aggregate = timings.setdefault(name, {})
                by_aggregate.setdefault(row.aggregate_name, []).append(_timing(raw))
                repetitions[name] = row.repetitions
        except ValidationError as error:
            fault = error.errors()[0]
            where = " ".join([f"benchmark {number}", *map(str, fault["loc"])])
            raise ValueError(f"{where}: {fault['msg']}") from None

    benchmarks = []
    for name, by_aggregate in timings.items():
        if name not in failures:
            runs = by_aggregate.get(None)
            chosen = runs or by_aggregate.get("median") or by_aggregate["mean"]
            benchmarks.append(_figure(name, chosen, len(runs) if runs else repetitions[name]))
    return BenchmarkReport(tuple(benchmarks), tuple(failures.values()))


def _timing(raw: dict[str, object]) -> _Timing:
    """A run too short for the clock has an infinite rate, which is no figure."""
    infinite = {key: None for key in raw if key.endswith("_per_second") and raw[key] == math.inf}
    return _Timing.model_validate(raw | infinite)


def _figure(name: str, timings: list[_Timing], samples: int) -> Benchmark:
    return Benchmark(
        name=name,
        seconds=median(
            timing.real_time / _UNITS_PER_SECOND[timing.time_unit] for timing in timings
        ),
        samples=samples,
        bytes_per_second=_median_rate(timing.bytes_per_second for timing in timings),
        items_per_second=_median_rate(timing.items_per_second for timing in timings),
    )


def _median_rate(rates: Iterable[float | None]) -> float | None:
    known = [rate for rate in rates if rate is not None]
    return median(known) if known else None
