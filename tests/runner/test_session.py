import pytest

from tests.cli.conftest import checkout, waveport  # noqa: F401
from tests.runner.standins import hide_real_gpus

UNIT = '[[command]]\nname = "unit"\nrun = ["true"]\n'
MISTYPED = '[[check]]\nname = "scale"\nsauce = "k.cu"\n'


@pytest.fixture(autouse=True)
def no_gpu(tmp_path_factory, monkeypatch):
    hide_real_gpus(tmp_path_factory.mktemp("machine") / "bin", monkeypatch)


@pytest.mark.parametrize("command", ["run", "review"])
def test_an_invalid_table_is_an_error_and_the_others_still_run(waveport, command):  # noqa: F811
    outcome = waveport(command, files={"waveport.toml": UNIT + MISTYPED})

    assert outcome.status == 2
    assert "check[0].sauce: unknown key" in outcome.err
    assert "passed  unit" in outcome.out
    assert "error   scale" in outcome.out


def test_an_invalid_table_matters_only_where_it_is_chosen(waveport):  # noqa: F811
    assert waveport("run", "--check=unit", files={"waveport.toml": UNIT + MISTYPED}).status == 0
    refused = waveport("run", "--check=scale")
    assert (refused.status, refused.out) == (2, "")


def test_a_change_that_removes_every_test_does_not_pass(waveport, checkout):  # noqa: F811
    checkout.commit({"waveport.toml": UNIT})

    outcome = waveport("run", "--base=main", files={"waveport.toml": ""})

    assert (outcome.status, "removes every command and check" in outcome.out) == (1, True)


def test_a_review_shows_the_build_that_a_runner_would_do(waveport):  # noqa: F811
    assert "the build" in waveport("review", files={"waveport.toml": "[runner]"}).out


def test_a_compiler_that_was_named_and_cannot_be_used_is_not_passed_over(waveport, monkeypatch):  # noqa: F811
    monkeypatch.setenv("HIPCXX", "absent")
    files = {"waveport.toml": UNIT, "k.cu": ""}
    assert "There is no HIP compiler" in waveport("run", files=files).out
