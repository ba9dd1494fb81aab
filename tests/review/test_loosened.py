import pytest

from waveport.checks.table import Check
from waveport.review.loosened import Loosened, loosened_checks

BASE = """
[[command]]
name = "unit"
run = ["pytest"]

[[check]]
name = "sum"
rtol = 1e-4
cases = [{ rows = 1, cols = 2 }, { rows = 33 }]
"""


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("1e-4", "1e-2", [Loosened("sum", "rtol raised from 0.0001 to 0.01")]),
        ("rtol = 1e-4", "", [Loosened("sum", "rtol raised from 0.0001 to 0.02")]),
        ("1e-4", "1e-4\natol = inf", [Loosened("sum", "atol set to inf")]),
        ("1e-4", "1e-4\natol = 0", []),
        ("1e-4", "1e-4\nraces = false", [Loosened("sum", "no longer checked for races")]),
        (", { rows = 33 }", "", [Loosened("sum", "1 case dropped")]),
        ('["pytest"]', '["true"]', [Loosened("unit", "run changed")]),
        ('["pytest"]', '["pytest"]\nenv = { SKIP = "1" }', [Loosened("unit", "env changed")]),
        (BASE, "", [Loosened("unit", "removed"), Loosened("sum", "removed")]),
        ("[[command]]", "build.enabled = false\n[[command]]", [Loosened("build", "switched off")]),
        ("1e-4", "1e-5", []),
        ("rows = 1, cols = 2", "cols = 2, rows = 1 }, { rows = 5", []),
        ('"unit"', '"renamed"', []),
    ],
)
def test_only_what_makes_passing_easier_is_listed(old, new, expected):
    assert list(loosened_checks(BASE.encode(), BASE.replace(old, new).encode())) == expected


def test_an_absent_tolerance_is_the_one_that_the_runner_uses():
    table = "[[check]]\nname = 'sum'\n"
    (loosened,) = loosened_checks(f"{table}atol = 0\nrtol = 0".encode(), table.encode())
    atol, rtol = (Check.model_fields[key].default for key in ("atol", "rtol"))
    assert (atol, loosened.how) == (None, f"atol removed, rtol raised from 0 to {rtol}")
