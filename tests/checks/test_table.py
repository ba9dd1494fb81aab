import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waveport.checks.formula import evaluate
from waveport.checks.knobs import load_knobs
from waveport.checks.options import OptionError, Options
from waveport.config import ConfigError
from waveport.runner.declared import declare
from waveport.runner.selection import select

Y = {"dtype": "float32", "shape": ["n"], "out": True}
BLOCK = {"type": "int", "default": 256, "min": 64, "max": 1024, "step": 64}
KNOBS = {
    "BLOCK": BLOCK,
    "TILE": {"type": "int", "default": 4, "values": [4, 8]},
    "EPS": {"type": "float", "default": 0.5, "min": 0, "max": 1, "deprecated": True},
    "FREE": {"type": "int", "default": 7, "min": 1},
    "T": {"type": "string", "default": "int", "max_length": 5},
}
CHECK = {"name": "k", "source": "k.cu", "launch": "k(y)", "args": {"y": Y}, "cases": [{"n": 3}]}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"args": {"y": Y | {"dtype": "half"}}}, "args.y.dtype: should be one of"),
        ({"args": {"y": Y | {"out": False}}}, "args.y: should have a fill"),
        ({"args": {"y": Y | {"out": False, "fill": "zeros"}}}, "should hold an output"),
        ({"args": {"y": Y | {"shape": ["m"]}}}, "m is neither a value of the case nor a knob"),
        ({"args": {"y": Y | {"shape": ["n - 4"]}}}, "none below 0"),
        ({"args": {"y": Y | {"dtype": "int8", "fill": "integers", "high": 999}}}, "-128 to 128"),
        ({"reference": "reference.py"}, "reference: should name a file and a function"),
        ({"cases": []}, "cases:"),
        ({"bench": [{"n": 1}], "flops": "open('x')"}, "flops, for the case n=1"),
    ],
)
def test_a_wrong_key_is_named(change, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        declare([], [CHECK | change])


def test_invalid_and_duplicate_knobs_are_skipped():
    named = [{"name": name, **knob} for name, knob in KNOBS.items()]
    odd = [BLOCK | {"name": "ODD", "default": 100}, {"name": "X"}, BLOCK | {"name": "n"}]
    loaded = load_knobs([*named, named[0], *odd], taken={"n"})
    assert (list(loaded.knobs), len(loaded.warnings)) == (list(KNOBS), 4)
    assert "default should be an integer from 64 to 1024 in steps of 64" in loaded.warnings[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (Options(overrides={"BLOCK": "100"}), "an integer from 64 to 1024 in steps of 64"),
        (Options(overrides={"FREE": "0"}), "should be an integer from 1"),
        (Options(overrides={"TILE": "many"}), "one of 4, 8"),
        (Options(overrides={"EPS": "nan"}), "a number from 0 to 1"),
        (Options(overrides={"T": "double"}), "at most 5"),
        (Options(overrides={"T": "a\n#b"}), "at most 5"),
        (Options(overrides={"BLOK": "1"}), "no such knob. There are: BLOCK"),
        (Options(names=("other",)), "no such check"),
        (Options(case="n=33"), "no such case. There are: n=3"),
        (Options(timing="sort"), "no such launch"),
    ],
)
def test_a_wrong_flag_is_refused_with_what_is_allowed(options, message):
    with pytest.raises(OptionError, match=re.escape(message)):
        select(declare([], [CHECK | {"knobs": KNOBS}]), options)


@given(st.lists(st.sampled_from([*"n9()+-*/%,.", "**", "<<", "min", "log2", "1e308", "'"])))
def test_a_formula_gives_a_number_or_a_message(pieces):
    try:
        assert abs(evaluate(" ".join(pieces), {"n": 33})) < 2**100
    except ValueError as error:
        assert "formula" in str(error) or str(error).startswith(("'", '"'))
