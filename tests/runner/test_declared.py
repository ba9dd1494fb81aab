import pytest

from waveport.config import ConfigError
from waveport.runner.declared import declare

UNIT = {"name": "unit", "run": ["pytest"]}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"run": "pytest -q"}, "command[1].run: should be a list, such as"),
        ({"run": []}, "command[1].run:"),
        ({"run": ["a\0"]}, "command[1].run[0]: should not hold a NUL"),
        ({"junit_xml": "a"}, "command[1].junit_xml: unknown key"),
        ({"junit": "../out.xml"}, "command[1].junit: should be a file below"),
        ({"benchmark_json": "/out.json"}, "command[1].benchmark_json: should be a file below"),
        ({"timeout": 0}, "command[1].timeout:"),
        ({"timeout": float("nan")}, "command[1].timeout:"),
        ({"env": {"A=B": "c"}}, "command[1].env.A=B:"),
        ({"name": "a\n::error::b"}, "command[1].name: should be one line"),
        ({"name": "unit"}, "command[1].name: 'unit' is taken"),
    ],
)
def test_a_wrong_key_is_named(change, message):
    valid, invalid = declare([UNIT, UNIT | {"name": "other"} | change], [])

    assert valid.run == UNIT["run"]
    assert invalid.fault.startswith(f"waveport.toml: {message}")
    assert invalid.name != valid.name


def test_commands_and_checks_share_their_names_and_a_limit():
    y = {"dtype": "int8", "shape": [], "out": True}
    check = {"name": "unit", "source": "k.cu", "launch": "k(y)", "args": {"y": y}}
    assert declare([UNIT], [check])[1].fault.endswith("check[0].name: 'unit' is taken")
    with pytest.raises(ConfigError, match="more than 200"):
        declare([UNIT], [{"name": str(n)} for n in range(200)])
