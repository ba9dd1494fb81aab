"""Small projects in `faults/`, each of which once got a wrong verdict in emulation."""

from functools import cache
from pathlib import Path

import pytest

from tests.runner.projects import needs_gxx
from waveport.checks.options import Options
from waveport.config import parse_config
from waveport.runner.session import run_project

pytestmark = [needs_gxx, pytest.mark.compiler]

FAULTS = Path(__file__).with_name("faults")


@cache
def entries(name, **keys):
    config = parse_config((FAULTS / name / "waveport.toml").read_bytes())
    config = config.model_copy(update={"check": [each | keys for each in config.check]})
    result = run_project(FAULTS / name, config, backend="emulator", options=Options(build=False))
    return {entry.name: entry for entry in result.checks}


@pytest.mark.parametrize(
    ("name", "wave", "target"),
    [("project_guard", 64, "gfx942"), ("gfx950_lds", 64, "gfx950"), ("radeon", 32, "gfx1100")],
)
def test_code_is_run_with_its_own_guard_and_for_its_own_target(name, wave, target):
    (entry,) = entries(name).values()

    assert entry.status == "passed", entry
    assert [(case.wave, case.target) for case in entry.cases] == [(32, None), (wave, target)]
