"""Run results, honest or not, for the tests of what reads them."""

from hypothesis import strategies as st

from waveport.results import Benchmark, Device, Entry, Failure, RunResult, Status, Tally

MI300X = Device(
    vendor="amd", name="MI300X", architecture="gfx942", rocm="7.0.2", detected_by="amd-smi"
)
H200 = Device(vendor="nvidia", name="H200", detected_by="nvidia-smi")
PASSED = Entry(name="unit", status=Status.PASSED, tests=Tally(passed=3))


def on_mi300x(*checks, **fields):
    return RunResult(**{"backend": "hip", "device": MI300X, "checks": checks} | fields)


def results(texts=None):
    texts = st.text(max_size=20) if texts is None else texts
    counts, amounts = st.integers(0, 3), st.floats(0, 1e300)
    benchmarks = st.builds(Benchmark, name=texts, seconds=amounts, bytes_per_second=amounts)
    entries = st.builds(
        Entry,
        name=texts,
        reason=texts,
        output=texts,
        seconds=st.none() | amounts,
        tests=st.none() | st.builds(Tally, passed=counts, failed=counts, skipped=counts),
        failures=st.lists(st.builds(Failure, name=texts, message=texts), max_size=2),
        benchmarks=st.lists(benchmarks, max_size=2),
    )
    named = texts.map(lambda name: MI300X.model_copy(update={"name": name}))
    return st.builds(
        RunResult,
        job=st.just("job"),
        sha=st.just("sha"),
        device=st.sampled_from([None, H200]) | named,
        error=st.none() | texts,
        checks=st.lists(entries, max_size=3),
    )
