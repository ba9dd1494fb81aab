import re
import subprocess

import pytest

from tests.emulator.programs import KERNELS, build, clean, run
from waveport.emulator import Fault, NotEmulated, why_stopped

pytestmark = pytest.mark.compiler

BEHAVIOURS = re.findall(r"^\w+_CASE\((\w+)", (KERNELS / "behaviours.cu").read_text(), re.M)


@pytest.fixture(scope="module", params=[(32, False), (64, False), (64, True)], ids=str)
def behaviours(request, tmp_path_factory):
    wave, portable = request.param
    folder = tmp_path_factory.mktemp("behaviours")
    return build(KERNELS / "behaviours.cu", folder, wave, portable_switch=portable)


@pytest.fixture(scope="module")
def stops(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stops")
    return {wave: build(KERNELS / "stops.cu", folder, wave) for wave in (32, 64)}


@pytest.mark.parametrize("case", BEHAVIOURS)
def test_kernels_behave_as_on_a_gpu(behaviours, case):
    assert run(behaviours, case) == clean()


@pytest.mark.parametrize("wave", [32, 64])
def test_what_a_kernel_does_not_reach_does_not_stop_it(stops, wave):
    assert run(stops[wave], "nothing") == clean()


@pytest.mark.parametrize("wave", [32, 64])
def test_a_mask_of_32_bits_means_what_it_means_to_each_vendor(stops, wave):
    assert run(stops[wave], "mask_spans_branches") == clean()


@pytest.mark.parametrize("wave", [32, 64])
@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ("ptx", "stops.cu:11: inline assembly, such as PTX"),
        ("matrix_cores", "stops.cu:12: matrix cores"),
        ("textures", "stops.cu:13: textures (tex1Dfetch)"),
        ("grid_barrier", "grid-wide barrier"),
        ("device_launch", "launches another kernel"),
        ("waits_for_a_later_block", "one block at a time"),
        ("swaps_until_a_later_block_comes", "one block at a time"),
        ("the_last_block_ends_the_wait", "one block at a time"),
        ("library", "hipsparse"),
    ],
)
def test_what_is_not_modelled_is_named_when_reached(stops, case, reason, wave):
    stopped = run(stops[wave], case).stopped
    assert isinstance(stopped, NotEmulated)
    assert reason in stopped.reason


@pytest.mark.parametrize("wave", [32, 64])
@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ("waits_for_nobody", "the kernel hangs"),
        ("every_block_waits", "the kernel hangs"),
        ("more_wait_than_a_gpu_holds", "the kernel hangs"),
        ("null_pointer", "(block 2,0,0, thread 5,0,0)"),
        ("stack_overflow", "overflowed its stack"),
        ("assertion", "an assertion failed"),
        ("missing_barrier", "an assertion failed"),
        ("trap", "the kernel trapped"),
        ("empty_grid", "its grid or block is empty"),
    ],
)
def test_faults_at_both_widths(stops, case, reason, wave):
    stopped = run(stops[wave], case).stopped
    assert isinstance(stopped, Fault)
    assert reason in stopped.reason


@pytest.mark.parametrize(
    ("case", "reason", "refused"),
    [
        ("spin_lock", "waits for a lane of its own wave", False),
        ("waits_within_a_wave", "depends on the order", False),
        ("mask_of_half_a_wave", "mask 0x00000000ffffffff", False),
        ("mask_names_absent_lanes", "active lanes are 0x00000000ffffffff", False),
        ("shared_overrun", "wrote past the end of part, which has 128 bytes", False),
        ("large_block", "4096 threads exceeds the limit of 1024", True),
        ("large_dynamic_memory", "65537 bytes of shared memory", True),
        ("large_memory_in_all", "80000 bytes of shared memory", True),
    ],
)
def test_faults_on_amd_alone(stops, case, reason, refused):
    assert run(stops[32], case) == clean()
    stopped = run(stops[64], case).stopped
    assert isinstance(stopped, Fault)
    assert reason in stopped.reason
    assert stopped.refused == refused


def test_each_vendor_has_its_own_grid_limit(stops):
    assert "65536 blocks along y" in run(stops[32], "large_grid").stopped.reason
    assert "along x reach 2^32 threads" in run(stops[64], "large_grid").stopped.reason


def test_a_launch_past_its_bounds_sets_the_error_and_spoils_no_later_launch(stops):
    assert run(stops[32], "launch_bounds") == clean("00")
    ran = run(stops[64], "launch_bounds")
    assert (ran.status, ran.printed) == (0, "10")
    assert "256 threads exceeds the kernel's __launch_bounds__ of 128" in ran.stopped.reason


def test_a_run_that_is_killed_while_its_blocks_finish_is_too_large_and_not_wrong(stops):
    with subprocess.Popen([stops[64].program, "slow"], stderr=subprocess.PIPE, text=True) as slow:
        said = next(line for line in slow.stderr if line.strip())
        slow.kill()

    assert "too large to emulate" in why_stopped(slow.returncode, said).reason
    assert why_stopped(slow.returncode, f"{said}waveport-emulator: stalled\n") is None
