"""The ways in which real kernels share memory, and their broken twins, through `waveport run`."""

from pathlib import Path

import pytest

from waveport.checks.options import Options
from waveport.config import Config
from waveport.runner.session import run_project

pytestmark = pytest.mark.compiler

SIZES = {"total": 1, "scan": 512, "histogram": 16, "product": 256}
# A kernel, its reference, and the verdict on each of its flaws. A race that no order of whole
# blocks, waves or lanes turns into a wrong result only warns.
IDIOMS = {
    "blocks.cu": {
        "tree": ("total", "fails fails"),
        "volatile_tail": ("total", "fails fails"),
        "last_block": ("total", "warns warns warns fails fails"),
        "volatile_last_block": ("total", "warns"),
        "ticket_lock": ("total", "warns warns"),
        "windowed": ("scan", "fails"),
        "look_back": ("scan", "warns warns fails fails"),
        "chained": ("scan", "fails"),
        "spin_lock": ("total", "fails fails fails fails warns"),
        "lock_in_shared_memory": ("total", "fails"),
        "counter_reset": ("total", "warns"),
        "histogram": ("histogram", "fails fails fails fails fails warns"),
        "byte_counters": ("histogram", "fails"),
        "double_buffer": ("product", "fails fails"),
        "split_k": ("product", "fails fails fails"),
    },
    "warps.cu": {
        "warp_tail": ("total", "warns"),
        "tile_exchange": ("total", "fails warns"),
        "shuffle_sum": ("total", "fails fails"),
        "cub_twice": ("total", "fails"),
        "producer_consumer": ("total", "fails warns"),
    },
}
TWINS = [
    (source, kernel, flaw, verdict)
    for source, kernels in IDIOMS.items()
    for kernel, (_, verdicts) in kernels.items()
    for flaw, verdict in enumerate(["passes", *verdicts.split()])
]


def checked(source, kernel, flaw):
    """The kernels of a file share one launch line, and so one build."""
    kernels = IDIOMS[source]
    reference, _ = kernels[kernel]
    table = f"decltype(&{next(iter(kernels))}) all[] = {{{', '.join(kernels)}}};"
    check = {
        "name": kernel,
        "source": source,
        "launch": f"{table} all[kernel]<<<4, 128>>>(x, y, flaw)",
        "reference": f"reference.py:{reference}",
        "cases": [{"kernel": list(kernels).index(kernel), "flaw": flaw}],
        "args": {
            "x": {"dtype": "int32", "shape": [512], "fill": "integers", "low": 0, "high": 16},
            "y": {"dtype": "int32", "shape": [SIZES[reference]], "fill": "zeros", "out": True},
        },
    }
    root, options = Path(__file__).with_name("idioms"), Options(build=False)
    return run_project(root, Config(check=[check]), backend="emulator", options=options).checks[0]


@pytest.mark.parametrize(("source", "kernel", "flaw", "verdict"), TWINS)
def test_a_sound_idiom_passes_and_its_twin_is_told_its_race(source, kernel, flaw, verdict):
    entry = checked(source, kernel, flaw)
    said = [*entry.warnings, *(case.reason for case in entry.cases if case.reason)]

    assert entry.status == ("failed" if verdict == "fails" else "passed"), said
    if verdict == "passes":
        assert said == []
    else:
        assert any("a race on" in each and each.count(f"{source}:") >= 2 for each in said), said
