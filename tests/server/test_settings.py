import pytest

from waveport.cli.serve import serve
from waveport.cli.usage import UsageError
from waveport.server.settings import read_settings


def test_every_missing_setting_is_named_at_once(monkeypatch):
    monkeypatch.setenv("WAVEPORT_WEBHOOK_SECRET", "hunter2")
    with pytest.raises(UsageError) as caught:
        serve()
    assert str(caught.value).split("; ") == [
        "WAVEPORT_APP_ID is not set",
        "WAVEPORT_PRIVATE_KEY is not set, nor is WAVEPORT_PRIVATE_KEY_FILE",
    ]


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("WAVEPORT_APP_ID", "my-app", "should be a valid integer"),
        ("WAVEPORT_PRIVATE_KEY", "hunter2", "is not an RSA private key"),
        ("WAVEPORT_PRIVATE_KEY_FILE", "key.pem", "keep one"),
        ("WAVEPORT_WEBHOOK_SECRET", "", "is not set"),
        ("WAVEPORT_GITHUB_API_URL", "hunter2", "should be a valid URL"),
        ("WAVEPORT_DATABASE_URL", "mysql://me:hunter2@127.0.0.1/x", "should be sqlite"),
        ("WAVEPORT_DATABASE_URL", "sqlite:///:memory:", "should be sqlite"),
        ("WAVEPORT_DATABASE_URL", "sqlite:////no/such/folder/x", "unable to open"),
        ("WAVEPORT_RUN_START_SECONDS", "0", "should be greater than 0"),
    ],
)
def test_a_wrong_setting_is_named_and_no_secret_shown(
    environment, monkeypatch, name, value, reason
):
    monkeypatch.setenv(name, value)
    with pytest.raises(UsageError, match=f"{name}.*{reason}") as caught:
        serve()
    assert "hunter2" not in str(caught.value)


def test_the_key_may_stand_on_one_line_or_in_a_file(github, environment, monkeypatch, tmp_path):
    key, file = github.app.private_key, tmp_path / "key.pem"
    monkeypatch.setenv("WAVEPORT_PRIVATE_KEY", key.replace("\n", "\\n"))
    assert read_settings().private_key.get_secret_value() == key

    monkeypatch.delenv("WAVEPORT_PRIVATE_KEY")
    monkeypatch.setenv("WAVEPORT_PRIVATE_KEY_FILE", str(file))
    with pytest.raises(UsageError, match=r"key\.pem: No such file"):
        serve()
    file.write_text(key, encoding="utf-8-sig", newline="\r\n")
    assert read_settings().private_key.get_secret_value() == key
