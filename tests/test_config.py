import pytest
from hypothesis import given
from hypothesis import strategies as st

from waveport.config import ConfigError, parse_config
from waveport.findings import Severity
from waveport.policy import Policy
from waveport.vendors.targets import TARGETS

FULL = b"""\
targets = ["gfx942", "gfx1100"]
rocm = "6.4.1"
exclude = ["csrc/cutlass/**"]
defines = { MY_AMD_BUILD = "1", LANES = 64, FAST = true }
fail_on = "critical"
rules.lds-bank-conflict = "off"
rules.inline-ptx = "medium"
runner = { workflow = "gpu.yml", repository = "acme/runner", accept = ["acme/kernels"] }

[[command]]
name = "unit"
run = ["pytest"]
"""


def test_an_empty_file_gives_the_defaults():
    config = parse_config(b"")
    assert (config.policy, config.runner, config.command) == (Policy(), None, [])


def test_every_key_reaches_the_policy():
    config = parse_config(FULL)
    assert config.policy == Policy(
        targets=(TARGETS["gfx942"], TARGETS["gfx1100"]),
        rocm=(6, 4),
        defines={"MY_AMD_BUILD": "1", "LANES": "64", "FAST": "1"},
        severities={"lds-bank-conflict": None, "inline-ptx": Severity.MEDIUM},
        exclude=("csrc/cutlass/**",),
        fail_on=Severity.CRITICAL,
    )
    assert (config.runner.repository, config.runner.backend) == ("acme/runner", "hip")
    assert config.command == [{"name": "unit", "run": ["pytest"]}]


def test_a_bom_and_crlf_change_nothing():
    assert parse_config(b"\xef\xbb\xbf" + FULL.replace(b"\n", b"\r\n")) == parse_config(FULL)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"failon = 'high'", "failon: unknown key (did you mean fail_on?)"),
        (b"fail_on = 'hgh'", "fail_on: should be 'critical', 'high', 'medium' or 'note'"),
        (b"targets = ['sm_90']", "targets: 'sm_90' is not one of gfx90"),
        (b"targets = []", "targets: "),
        (b"targets = 'gfx942'", "targets: should be a valid list"),
        (b"rocm = 6.10", 'rocm: should be a release in quotes, such as "7.0"'),
        (b"exclude = ['a', 3]", "exclude[1]: should be a valid string"),
        (b"defines = { 'A B' = '1' }", "defines.A B: "),
        (b"rules.inline-ptx = false", "rules.inline-ptx: should be"),
        (b"rules.inline-ptz = 'off'", "rules.inline-ptz: unknown rule (did you mean inline-ptx?)"),
        (b"runner = 'x'", "runner: should be a table"),
        (b"runner.backnd = 'hip'", "runner.backnd: unknown key (did you mean backend?)"),
        (b"runner.workflow = '../../x.yml'", "runner.workflow: "),
        (b"runner.repository = 'acme/..'", "runner.repository: "),
        (b"runner.timeout = 0", "runner.timeout: "),
        (b"[command]\nname = 'x'", "command: should be a valid list"),
        (b"rocm = '7.0'\nrocm = ", "not valid TOML"),
        (b"\n# caf\xe9\n", "line 2 is not UTF-8"),
        (b"a = " + b"[" * 5000, "not valid TOML"),
        (b"a = " + b"9" * 5000, "not valid TOML"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_a_fault_is_named_with_its_key(content, message):
    with pytest.raises(ConfigError) as error:
        parse_config(content, ["inline-ptx"])
    assert str(error.value).startswith(f"waveport.toml: {message}")


@given(st.integers(0, len(FULL)), st.binary(max_size=4))
def test_a_damaged_file_is_read_or_refused(position, junk):
    try:
        policy = parse_config(FULL[:position] + junk + FULL[position + 1 :]).policy
    except ConfigError as error:
        assert str(error).startswith("waveport.toml: ")
    else:
        assert policy.targets
