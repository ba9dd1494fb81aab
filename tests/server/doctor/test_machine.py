import socket
import sqlite3
from contextlib import closing

import pytest

from tests.test_llm import MODEL, completion
from tests.toolchain import hip_compiler
from waveport.server.doctor import machine
from waveport.server.doctor.machine import examine_database, examine_model, examine_toolchain


def test_a_sqlite_file_that_is_sound_foreign_or_out_of_reach(tmp_path):
    with closing(sqlite3.connect(tmp_path / "sound")) as database:
        database.execute("CREATE TABLE jobs (id)")
    (tmp_path / "foreign").write_text("a letter, and no database" * 10)
    names = "sound", "new", "foreign", "absent/queue"
    statuses = [examine_database(f"sqlite:///{tmp_path / name}").status for name in names]
    assert statuses == ["ok", "ok", "failed", "failed"]


@pytest.mark.parametrize("query", ["", "?hunter2"])
def test_postgresql_that_is_down_or_misspelt_never_shows_its_password(query):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        port = unheard.getsockname()[1]
        diagnosis = examine_database(f"postgresql://bot:hunter2@127.0.0.1:{port}/jobs{query}")
    assert (diagnosis.status, "hunter2" in str(diagnosis)) == ("failed", False)
    assert ("malformed" if query else "refused") in diagnosis.found


def test_the_model_is_asked_a_real_question(httpx_mock):
    httpx_mock.add_response(json=completion('{"word": "ready"}'))
    httpx_mock.add_response(status_code=401)
    good, refused = examine_model(MODEL), examine_model(MODEL)
    assert (good.status, examine_model(None).status) == ("ok", "skipped")
    assert (refused.status, refused.found) == ("failed", "small: the model's server answered 401.")


@pytest.mark.compiler
def test_a_real_compiler_builds_a_kernel_and_a_failure_only_warns(monkeypatch):
    compiler = hip_compiler()
    monkeypatch.setattr(machine, "find_hip_compiler", lambda: compiler)
    assert next(examine_toolchain()).found.endswith("builds a kernel for gfx942.")

    monkeypatch.setattr(machine, "_KERNEL", "#include <absent.h>")
    broken = next(examine_toolchain())
    assert (broken.status, "absent.h" in broken.found) == ("warning", True)


def test_a_machine_with_no_tools_can_still_serve(monkeypatch, tmp_path):
    for name in ("PATH", "ROCM_PATH"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("HIPCXX", raising=False)
    assert [each.status for each in examine_toolchain()] == ["skipped"] * 3
