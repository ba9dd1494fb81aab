from types import SimpleNamespace

import pytest

from tests.handlers.material import CLEAN
from waveport.cli import main


def deliver(github, status):
    github.connect(lambda **_: SimpleNamespace(status_code=status))
    github.open_pull_request({"k.cu": CLEAN})


def test_a_sound_server_passes_and_nothing_is_written(github, doctor, tmp_path):
    deliver(github, 202)
    subjects = [line.split()[0] for line in doctor(status="ok")]
    assert subjects == ["credentials", "permissions", "webhook", "webhook", "database"]
    assert doctor() == []
    assert {call.operation for call in github.writes} <= {"apps/create-installation-access-token"}
    assert not (tmp_path / "queue.sqlite").exists()


def test_without_credentials_the_machine_is_still_examined(github, doctor, monkeypatch):
    for name in ("APP_ID", "PRIVATE_KEY", "WEBHOOK_SECRET"):
        monkeypatch.delenv(f"WAVEPORT_{name}")
    (failure,) = doctor()
    assert "run waveport serve" in failure
    assert [line.split()[0] for line in doctor(status="ok")] == ["database"]
    assert github.calls == []


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("APP_ID", "999", "are of one App"),
        ("PRIVATE_KEY", "hunter2", "WAVEPORT_PRIVATE_KEY is not an RSA private key"),
        ("WEBHOOK_SECRET", "", "WAVEPORT_WEBHOOK_SECRET is not set"),
    ],
)
def test_a_wrong_credential_is_named(doctor, monkeypatch, name, value, words):
    monkeypatch.setenv(f"WAVEPORT_{name}", value)
    (failure,) = doctor()
    assert words in failure and "hunter2" not in failure


def test_a_key_that_others_can_read(github, doctor, monkeypatch, tmp_path):
    key = tmp_path / "app.pem"
    key.write_text(github.app.private_key)
    monkeypatch.delenv("WAVEPORT_PRIVATE_KEY")
    monkeypatch.setenv("WAVEPORT_PRIVATE_KEY_FILE", "app.pem")
    for mode, warned in ((0o644, True), (0o600, False)):
        key.chmod(mode)
        assert any("chmod 600 app.pem" in line for line in doctor(status="warning")) == warned


def test_an_app_from_before_merge_queues_works_and_is_told_what_to_add(github, doctor):
    del github.app.permissions["merge_queues"]
    github.app.events.remove("merge_group")
    deliver(github, 202)
    assert doctor() == []
    assert "add Merge queues: read, then subscribe to Merge group" in doctor(status="warning")[0]

    github.installation_details["permissions"] = dict(github.app.permissions)
    github.app.permissions["merge_queues"] = "read"
    github.app.events.append("merge_group")
    assert doctor() == []
    assert "has not yet granted Merge queues: read" in doctor(status="warning")[0]


def test_permissions_too_few_too_many_and_not_yet_granted(github, doctor):
    github.create_repository()
    github.app.permissions |= {"checks": "read", "administration": "write"}
    github.app.events.remove("issue_comment")
    github.installation_details["permissions"] = github.app.permissions | {"actions": "read"}
    assert [line.partition(" fix: ")[0] for line in doctor()] == [
        "permissions The App lacks Checks: write.",
        "permissions The App does not hear Issue comment.",
        "permissions acme has not yet granted Actions: write.",
    ]
    assert "Administration: write, which waveport never uses" in doctor(status="warning")[0]


def test_installations_that_are_absent_suspended_or_of_strangers(github, doctor, monkeypatch):
    assert "installed nowhere" in doctor()[0]
    github.create_repository()
    github.create_repository(name="stranger/kernels")
    assert "2 accounts use this App" in doctor(status="warning")[0]
    monkeypatch.setenv("WAVEPORT_ALLOWED_OWNERS", "acme")
    assert "stranger has installed the App, and is ignored" in doctor(status="warning")[0]
    assert "stranger/kernels is not served" in doctor("stranger/kernels")[0]
    github.installation_details["suspended_at"] = "2026-01-01T00:00:00Z"
    assert "suspended in acme" in doctor()[0]


@pytest.mark.parametrize(
    ("ping", "delivery", "words"),
    [
        (401, 202, "The server there has another secret"),
        (404, 202, "answers a signed ping with 404"),
        (202, 401, "GitHub signs with another secret"),
        (202, 502, "failed: Invalid HTTP Response: 502"),
    ],
)
@pytest.mark.slow
def test_a_webhook_that_does_not_arrive(github, doctor, hook, ping, delivery, words):
    hook.status = ping
    deliver(github, delivery)
    (failure,) = doctor()
    assert words in failure


def test_one_failing_call_hides_no_other_subject(github, doctor):
    github.create_repository()
    github.app.webhook_url = None
    github.fail("apps/list-repos-accessible-to-installation")
    no_hook, unexamined = doctor()
    assert "has no webhook" in no_hook and "acme could not be examined" in unexamined


def test_a_repository_is_named_as_owner_and_name(capsys):
    assert main(["doctor", "acme/.."]) == 2
    assert "OWNER/NAME" in capsys.readouterr().err
