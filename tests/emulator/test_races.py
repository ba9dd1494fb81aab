import os
import subprocess

import pytest

from tests.emulator.programs import KERNELS, build
from waveport.emulator import EventKind, log

pytestmark = pytest.mark.compiler

SOURCE = KERNELS / "races.cu"


@pytest.fixture(scope="module", params=[32, 64])
def wave(request):
    return request.param


@pytest.fixture(scope="module")
def program(wave, tmp_path_factory):
    return build(SOURCE, tmp_path_factory.mktemp("races"), wave).program


@pytest.fixture
def run(program, tmp_path):
    def run(case, **settings):
        environment = {**os.environ, **settings, log.LOG: str(tmp_path / "log")}
        done = subprocess.run([program, case], env=environment, capture_output=True, text=True)
        events = log.read_log(tmp_path / "log")
        usual = (EventKind.KERNEL, EventKind.PUBLISHED)
        return done, [event for event in events if event.kind not in usual]

    return run


def places(case):
    lines = list(enumerate(SOURCE.read_text().splitlines(), 1))
    marked = (n for mark in "12" for n, line in lines if f" {case} {mark}" in line)
    return tuple(f"{SOURCE}:{number}" for number in marked)


@pytest.mark.parametrize(
    "case",
    [
        "barrier",
        "warp_barriers",
        "neighbouring_halves",
        "last_block_with_a_fence",
        "lock_with_fences",
        "released_flag",
        "maximum_by_swapping",
        "two_launches",
        "memory_from_the_kernels_heap",
    ],
)
@pytest.mark.parametrize("order", ["", "blocks waves lanes"])
def test_what_is_ordered_is_no_race(run, case, order):
    done, events = run(case, **{log.ORDER: order})
    assert (done.returncode, events) == (0, [])


@pytest.mark.parametrize(
    ("case", "order"),
    [
        ("read_after_write", "waves"),
        ("write_after_read", "blocks"),
        ("shuffles_order_nothing", "lanes"),
        ("last_block_with_no_fence", "blocks"),
        ("storage_used_again", "waves"),
        ("same_value", ""),
    ],
)
def test_a_race_has_both_lines_and_the_order_that_would_show_it(run, case, order):
    done, events = run(case)

    assert done.returncode == 0
    assert (EventKind.RACE, order, set(places(case))) in [
        (event.kind, event.order, set(event.places)) for event in events
    ]


@pytest.mark.parametrize("case", ["lost_update", "copied_over"])
def test_two_writes_of_different_values_are_a_fault_unless_the_search_is_off(run, case):
    assert run(case, **{log.RACES: "0"})[1] == []
    fault = run(case)[1][-1]
    assert (fault.kind, fault.places) == (EventKind.FAULT, places(case))


@pytest.mark.parametrize(
    ("case", "said"),
    [
        ("misaligned", "16 bytes at a misaligned address, 8 bytes past"),
        ("host_heap", "through a host pointer"),
        ("host_stack", "through a host pointer"),
        ("freed", "or one that was freed"),
        ("overrun", "past the end of a device allocation, which has 20 bytes"),
        ("late_overrun", "a device allocation, which has 4096 bytes"),
        ("copy_too_long", "past the end of a device allocation"),
    ],
)
@pytest.mark.parametrize("races", "01")
def test_faults_of_memory(run, case, said, races):
    (fault,) = run(case, **{log.RACES: races})[1]
    assert (fault.kind, said in fault.text) == (EventKind.FAULT, True), fault


def test_a_shift_by_the_width_is_reported_and_clamped_only_for_nvidia(run, wave):
    done, (event,) = run("shift")

    assert (event.kind, "64-bit value by 64" in event.text) == (EventKind.SHIFT, True)
    assert done.stdout == {32: "f" * 16, 64: "0"}[wave]


def test_lanes_that_leave_a_loop_at_different_passes_meet_first_on_amd(run, wave):
    assert run("way_out_of_a_loop")[0].stdout == {32: "1248", 64: "ffff"}[wave]


def test_a_wait_that_passes_a_barrier_each_time_is_found_to_be_endless(run):
    (fault,) = run("wait_at_a_barrier")[1]
    assert "the kernel hangs" in fault.text
