"""Whether GitHub's deliveries arrive: by its own log of them, and by a ping of ours."""

import hashlib
import hmac
import secrets
from collections.abc import AsyncIterator, Sequence

import httpx

from waveport.github.errors import NotFoundError
from waveport.github.registration import AppRecords, Hook, LoggedDelivery
from waveport.server.doctor.diagnosis import Diagnosis

PING_SECONDS = 10  # as long as GitHub waits

_WHERE = "in the App's settings on GitHub, under General"
_REACH = "Start waveport serve, and have your proxy pass that address to its POST /webhook."


async def examine_webhook(records: AppRecords, secret: str) -> AsyncIterator[Diagnosis]:
    try:
        hook = await records.hook()
    except NotFoundError:
        hook = Hook()
    if not hook.url:
        remedy = f"Make it active with the URL https://YOUR-HOST/webhook {_WHERE}."
        yield Diagnosis("webhook", "failed", "The App has no webhook.", remedy)
        return
    if hook.content_type != "json":
        remedy = "Set its content_type to json with PATCH /app/hook/config."
        yield Diagnosis("webhook", "failed", "Payloads are sent as forms.", remedy)
    if not hook.url.startswith("https://"):
        remedy = f"Put a TLS proxy in front, and change the URL {_WHERE}."
        yield Diagnosis("webhook", "warning", "Payloads travel unencrypted.", remedy)
    yield await _ping(hook.url, secret)
    yield _last_delivery(await records.attempts())


async def _ping(url: str, secret: str) -> Diagnosis:
    body = b"{}"
    signature = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    headers = {
        "Content-Type": "application/json",
        "X-GitHub-Event": "ping",
        "X-GitHub-Delivery": f"doctor-{secrets.token_hex(8)}",
        "X-Hub-Signature-256": f"sha256={signature}",
    }
    shown = httpx.URL(url).copy_with(userinfo=b"", query=None)
    try:
        async with httpx.AsyncClient(timeout=PING_SECONDS) as client:
            status = (await client.post(url, content=body, headers=headers)).status_code
    except httpx.HTTPError as error:
        # A firewall may admit GitHub alone, so only GitHub's own log can prove a failure.
        found = f"{shown} cannot be reached from here ({type(error).__name__})."
        return Diagnosis("webhook", "warning", found, _REACH)
    if status == 202:
        return Diagnosis("webhook", "ok", f"{shown} accepts a signed ping.")
    other_secret = "The server there has another secret. Restart it with these settings."
    found = f"{shown} answers a signed ping with {status}."
    return Diagnosis("webhook", "failed", found, other_secret if status == 401 else _REACH)


def _last_delivery(attempts: Sequence[LoggedDelivery]) -> Diagnosis:
    # GitHub's first ping comes before the set-up page has the secret, and always fails.
    last = next((each for each in attempts if each.event != "ping"), None)
    if last is None:
        remedy = "Open a pull request, and ask again."
        return Diagnosis("webhook", "skipped", "GitHub has delivered no event lately.", remedy)
    if 200 <= last.status_code < 300:
        return Diagnosis("webhook", "ok", "GitHub's last delivery was accepted.")
    if last.status_code == 401:
        remedy = f"Give the server's webhook secret to GitHub, {_WHERE}."
        return Diagnosis("webhook", "failed", "GitHub signs with another secret.", remedy)
    found = f"GitHub's last delivery ({last.event}) failed: {last.status}."
    return Diagnosis("webhook", "failed", found, f"{_REACH} Then redeliver it, under Advanced.")
