"""The HTTP routes: POST /webhook and GET /healthz."""

import hashlib
import hmac
import re
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from typing import Any

from litestar import Litestar, Request, get, post
from litestar.concurrency import sync_to_thread
from litestar.exceptions import ClientException, NotAuthorizedException

from waveport.handlers.events import Event, PayloadError, RunChanged, parse_event
from waveport.llm import Model
from waveport.server.gpu_runs import wake
from waveport.server.jobs import store
from waveport.server.queue import prepare_database, running_queue
from waveport.server.settings import Settings

MAX_BODY_BYTES = 26 * 2**20  # GitHub sends up to 25 MB


def create_app(settings: Settings, model: Model | None = None) -> Litestar:
    """Raises SettingsError. Neither this nor start-up calls GitHub."""
    prepare_database(settings.database_url)
    secret = settings.webhook_secret.get_secret_value().encode()

    @post("/webhook", status_code=202)
    async def webhook(request: Request[Any, Any, Any]) -> dict[str, str]:
        body = await request.body()
        _verify(secret, body, request.headers.get("x-hub-signature-256", ""))
        match _read(request, body):
            case Event() as event if not settings.serves(event.repository):
                return {"status": "ignored"}
            case Event() as event:
                await store(event)
            case RunChanged() as change:
                await wake(change)
            case None:
                return {"status": "ignored"}
        return {"status": "accepted"}

    @get("/healthz")
    async def healthz() -> dict[str, str]:
        return {"status": "ok"}

    @asynccontextmanager
    async def queue(_: Litestar) -> AsyncIterator[None]:
        stack = ExitStack()
        await sync_to_thread(stack.enter_context, running_queue(settings, model))
        try:
            yield
        finally:
            await sync_to_thread(stack.close)

    return Litestar(
        [webhook, healthz],
        lifespan=[queue],
        request_max_body_size=MAX_BODY_BYTES,
        openapi_config=None,
        logging_config=None,
    )


def _verify(secret: bytes, body: bytes, signature: str) -> None:
    expected = "sha256=" + hmac.new(secret, body, hashlib.sha256).hexdigest()
    if not hmac.compare_digest(expected.encode(), signature.encode()):
        raise NotAuthorizedException("X-Hub-Signature-256 does not match the webhook secret")


def _read(request: Request[Any, Any, Any], body: bytes) -> Event | RunChanged | None:
    name = request.headers.get("x-github-event")
    delivery = request.headers.get("x-github-delivery", "")
    if not name or not re.fullmatch(r"[!-~]{1,100}", delivery):
        raise ClientException("X-GitHub-Event and X-GitHub-Delivery are required")
    try:
        return parse_event(name, delivery, body)
    except PayloadError as error:
        raise ClientException(f"Malformed payload: {error}") from None
