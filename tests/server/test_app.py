import hmac
import json
import socket
import threading

import pytest
from dbos import DBOS

from waveport.cli.serve import serve
from waveport.cli.usage import UsageError
from waveport.server import app
from waveport.server.bodies import MAX_BODY_BYTES

OPENED = {
    "action": "opened",
    "installation": {"id": 7001},
    "repository": {"full_name": "acme/kernels"},
    "pull_request": {"number": 1, "head": {"sha": "a" * 40}},
}
IGNORED = [
    ({}, "ping"),
    ({"action": "assigned"}, "pull_request"),
    (OPENED | {"workflow_run": {"id": 1, "event": "push"}}, "workflow_run"),
]


def sender(github, client):
    def send(body, event="pull_request", **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        signature = hmac.new(github.app.webhook_secret.encode(), body, "sha256").hexdigest()
        usual = {"x_hub_signature_256": f"sha256={signature}", "x_github_delivery": "one"}
        headers = usual | {"x_github_event": event} | headers
        named = {name.replace("_", "-"): value for name, value in headers.items() if value}
        return client.post("/webhook", content=body, headers=named)

    return send


def test_bad_deliveries_are_refused_with_the_reason_and_nothing_is_stored(github, serving):
    with serving() as client:
        send = sender(github, client)
        for signature in (None, "sha256=" + "0" * 64, "sha1=abc", "sha256=é".encode()):
            assert send(OPENED, x_hub_signature_256=signature).status_code == 401
        assert send(b"{", x_hub_signature_256="wrong").status_code == 401

        for body in (b"", b"{", b"[]", b"null", b"\xff", b"[" * 100_000, b"{}"):
            assert send(body).status_code == 400
        assert send(b"{", "ping").status_code == 400
        assert send(OPENED, x_github_delivery=None).status_code == 400
        assert send(OPENED, None).status_code == 400
        for key, value in [("installation", None), ("repository", {"full_name": "a/b/c"})]:
            answer = send(OPENED | {key: value})
            assert (answer.status_code, key in answer.json()["detail"]) == (400, True)
        assert send(bytes(MAX_BODY_BYTES + 1)).status_code == 413

        assert DBOS.list_workflows() == []


def test_a_delivery_is_stored_once_before_the_answer_and_needs_no_github(github, serving):
    github.fail("apps/create-installation-access-token", status=503, times=1000)
    with serving() as client:
        assert (client.get("/healthz").status_code, github.calls) == (200, [])
        send = sender(github, client)
        for body, event in IGNORED:
            answer = send(body, event)
            assert (answer.status_code, answer.json()) == (202, {"status": "ignored"})

        assert send(OPENED | {"padding": "x" * 11_000_000}).status_code == 202
        assert len(DBOS.list_workflows()) == 1
        assert send(OPENED).status_code == 202
        assert len(DBOS.list_workflows()) == 1


def test_only_what_must_be_stored_waits_for_the_database(github, serving, monkeypatch):
    answers = threading.Event()
    monkeypatch.setattr(app, "store", lambda _: answers.wait())
    monkeypatch.setattr(app, "STORE_SECONDS", 0.05)
    with serving() as client:
        send = sender(github, client)
        try:
            assert {send(OPENED).status_code for _ in range(5)} == {503}
            assert {send(*ignored).status_code for ignored in IGNORED} == {202}
            assert send(OPENED, x_hub_signature_256="wrong").status_code == 401
        finally:
            answers.set()


def test_a_taken_port_is_named_before_the_database_is_touched(environment, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(UsageError, match=rf"port {port}: Address already in use$"):
            serve(port=port)
    assert not list(tmp_path.glob("queue.sqlite*"))
