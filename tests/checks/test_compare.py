import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from waveport.checks.arrays import Buffer
from waveport.checks.compare import UNWRITTEN, compare, rounding_noise
from waveport.checks.dtypes import DTYPES
from waveport.checks.table import Check

NAN, INF = float("nan"), float("inf")


def check_of(dtype, **keys):
    y = {"dtype": dtype, "shape": [], "out": True, **keys}
    return Check.model_validate({"name": "k", "source": "k.cu", "launch": "k()", "args": {"y": y}})


def differ(dtype, got, expected, **keys):
    return compare(check_of(dtype, **keys), "y", np.array(got, dtype), np.array(expected))


@pytest.mark.parametrize(
    ("dtype", "got", "expected", "wrong"),
    [
        ("float32", [102, 102.01, 98, 0.0009, 0.0011], [100, 100, 100, 0, 0], [1, 4]),
        ("float32", [NAN, NAN, 1, INF, INF, 1e38], [NAN, 1, NAN, INF, -INF, INF], [1, 2, 4, 5]),
        ("float8_e5m2", [1.0, 1.25], [1.1, 1.1], [1]),
        ("int32", [1000, 7], [1001, 7.0], [0]),
        ("int64", [2**62 + 1, 2**62], [2**62, 2**62], [0]),
        ("uint64", [2**64 - 1, 5], [-1, 5], [0]),
    ],
)
def test_which_values_are_wrong(dtype, got, expected, wrong):
    assert [each.index[0] for each in differ(dtype, got, expected).examples] == wrong


def test_the_tolerance_is_of_the_exact_value_too():
    assert differ("float8_e5m2", [1.25], [1.1], rtol=0.15) is None


def test_all_are_counted_and_five_are_shown():
    found = differ("int32", np.arange(12).reshape(3, 4), np.zeros((3, 4)))
    assert (found.count, found.total, found.largest_error) == (11, 12, 11)
    assert found.examples[-1].model_dump() == {"index": (1, 1), "got": "5", "expected": "0"}


@given(st.permutations(range(6)))
def test_sorting_frees_the_order_within_a_row_only(order):
    found = differ("int32", np.reshape(order, (2, 3)), [[2, 0, 1], [5, 4, 3]], compare="sorted")
    assert (found is None) == (set(order[:3]) == {0, 1, 2})


@pytest.mark.parametrize("dtype", DTYPES)
def test_an_unwritten_output_does_not_even_equal_itself(dtype, tmp_path):
    check = check_of(dtype)
    buffer = Buffer(0, "y", check.args["y"], (3,))
    buffer.write(tmp_path, {})
    found = compare(check, "y", buffer.read(tmp_path), buffer.read(tmp_path))
    assert (found.count, found.examples[0].got) == (3, UNWRITTEN)


def test_inputs_follow_the_seed_and_the_name(tmp_path):
    def filled(name, **values):
        buffer = Buffer(0, name, check_of("float32", fill="normal").args["y"], (4,))
        buffer.write(tmp_path, values)
        return tuple(buffer.read(tmp_path))

    assert len({filled("x"), filled("x"), filled("x", seed=1), filled("w")}) == 3


@given(st.integers(-30, 30))
def test_the_default_tolerance_follows_the_size_of_the_values(exponent):
    expected = np.random.default_rng(0).normal(size=200) * 10.0**exponent
    expected[0] = 0
    rounded = expected + 1e-5 * 10.0**exponent

    assert differ("float32", rounded, expected) is None
    assert differ("float32", expected / 2, expected).count > 190
    assert differ("float32", expected * 0, expected).count > 190


def test_values_that_mask_do_not_loosen_it_for_the_others():
    expected = [-1e30] * 8 + [0.5, 1.0]
    assert differ("float32", [-1e30] * 8 + [0.5, 0.0], expected).count == 1


def test_a_sum_that_cancels_is_as_exact_as_its_inputs_allow():
    check = check_of("float32")
    terms = check_of("float32", fill="normal").args["y"]
    output, inputs = Buffer(0, "y", check.args["y"], (1,)), Buffer(1, "x", terms, (1000,))
    noise = rounding_noise(output, [output, inputs], {})

    assert compare(check, "y", np.float32([3e-5]), np.array([1e-14]), noise) is None
    assert compare(check, "y", np.float32([3e-3]), np.array([1e-14]), noise).count == 1
