import hmac
import json

from dbos import DBOS

from waveport.server.app import MAX_BODY_BYTES

OPENED = {
    "action": "opened",
    "installation": {"id": 7001},
    "repository": {"full_name": "acme/kernels"},
    "pull_request": {"number": 1, "head": {"sha": "a" * 40}},
}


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
        for body, event in [({}, "ping"), ({"action": "labeled"}, "pull_request")]:
            answer = send(body, event)
            assert (answer.status_code, answer.json()) == (202, {"status": "ignored"})

        assert send(OPENED | {"padding": "x" * 11_000_000}).status_code == 202
        assert len(DBOS.list_workflows()) == 1
        assert send(OPENED).status_code == 202
        assert len(DBOS.list_workflows()) == 1
