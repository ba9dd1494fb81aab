"""The HTTP routes: POST /webhook, and GET /healthz, /readyz, /metrics and /setup."""

import asyncio
import hashlib
import hmac
import logging
import re
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import ExitStack, asynccontextmanager
from typing import Any

from litestar import Litestar, Request, Response, get, post
from litestar.concurrency import sync_to_thread
from litestar.exceptions import (
    ClientException,
    HTTPException,
    NotAuthorizedException,
    ServiceUnavailableException,
)
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from waveport.handlers.events import Event, PayloadError, RunChanged, Uninstalled, parse_event
from waveport.llm import Model
from waveport.server import ledger, logs, metrics
from waveport.server.bodies import MAX_BODY_BYTES, Bodies
from waveport.server.database import Database
from waveport.server.gpu_runs import wake
from waveport.server.jobs import logged_as, store
from waveport.server.queue import running_queue
from waveport.server.runtime import Runtime
from waveport.server.settings import Settings
from waveport.server.setup.app import Setup, setup_routes

STORE_SECONDS = 9  # GitHub waits for 10

log = logging.getLogger(__name__)


def create_app(settings: Settings, model: Model | None = None) -> Litestar:
    """Raises SettingsError. Neither this nor start-up calls GitHub."""
    runtime = Runtime(settings, Database(settings.database_url), model, store)
    bodies = Bodies()

    @post("/webhook", status_code=202)
    async def webhook(request: Request[Any, Any, Any]) -> dict[str, str]:
        try:
            body = await bodies.read(request.stream(), request.content_length)
            status = await _receive(runtime, request.headers, body)
        except HTTPException as refusal:
            metrics.DELIVERIES.labels(refusal.status_code).inc()
            with logs.about(_delivery_id(request.headers)):
                log.warning("answered %d: %s", refusal.status_code, refusal.detail)
            raise
        metrics.DELIVERIES.labels(status).inc()
        return {"status": status}

    @get("/healthz")
    async def healthz() -> dict[str, str]:
        return {"status": "ok"}

    @get("/readyz")
    async def readyz() -> dict[str, str]:
        if not runtime.replica.is_in_touch:
            raise ServiceUnavailableException("The database does not answer")
        return {"status": "ready"}

    @get("/metrics", sync_to_thread=True)
    def show_metrics() -> Response[bytes]:
        if runtime.replica.is_in_touch:
            _measure_queue(runtime)
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST.partition("; charset")[0])

    @asynccontextmanager
    async def queue(_: Litestar) -> AsyncIterator[None]:
        stack = ExitStack()
        await sync_to_thread(stack.enter_context, running_queue(runtime))
        try:
            yield
        finally:
            await sync_to_thread(stack.close)

    return Litestar(
        [webhook, healthz, readyz, show_metrics, *setup_routes(Setup(settings, registered=True))],
        lifespan=[queue],
        request_max_body_size=MAX_BODY_BYTES,
        openapi_config=None,
        logging_config=None,
    )


async def _receive(runtime: Runtime, headers: Mapping[str, str], body: bytes) -> str:
    """Most deliveries are ignored, and those never wait behind one that is being stored."""
    settings = runtime.settings
    secret = settings.webhook_secret.get_secret_value().encode()
    _verify(secret, body, headers.get("x-hub-signature-256", ""))
    news = _read(headers, body)
    if news is None or (isinstance(news, Event) and not settings.serves(news.repository)):
        return "ignored"
    work = runtime.intake_threads.submit(_accept, news, _delivery_id(headers))
    try:
        await asyncio.wait_for(asyncio.wrap_future(work), STORE_SECONDS)
    except Exception as error:
        raise ServiceUnavailableException(f"Not stored ({logs.describe(error)})") from None
    return "accepted"


def _accept(news: Event | RunChanged | Uninstalled, delivery: str) -> None:
    match news:
        case Event() as event:
            store(event)
            with logged_as(event):
                log.info("stored: %s", event.reason)
        case RunChanged() as change:
            wake(change)
        case Uninstalled(installation):
            with logs.about(delivery, installation=installation):
                log.info("uninstalled: %d jobs dropped", ledger.drop_installation(installation))


def _verify(secret: bytes, body: bytes, signature: str) -> None:
    expected = "sha256=" + hmac.new(secret, body, hashlib.sha256).hexdigest()
    if not hmac.compare_digest(expected.encode(), signature.encode()):
        raise NotAuthorizedException("X-Hub-Signature-256 does not match the webhook secret")


def _delivery_id(headers: Mapping[str, str]) -> str:
    delivery = headers.get("x-github-delivery", "")
    return delivery if re.fullmatch(r"[!-~]{1,100}", delivery) else ""


def _read(headers: Mapping[str, str], body: bytes) -> Event | RunChanged | Uninstalled | None:
    name, delivery = headers.get("x-github-event"), _delivery_id(headers)
    if not name or not delivery:
        raise ClientException("X-GitHub-Event and X-GitHub-Delivery are required")
    try:
        return parse_event(name, delivery, body)
    except PayloadError as error:
        raise ClientException(f"Malformed payload: {error}") from None


def _measure_queue(runtime: Runtime) -> None:
    # Runs first: one ends by queuing an event, and must not fall between the two counts.
    runs = ledger.listed(name="gpu-run", status=ledger.ACTIVE)
    events = ledger.listed(name="event", status=ledger.ACTIVE)
    now = time.time()
    oldest = min((job.created_at / 1000 for job in events if job.created_at), default=now)
    metrics.QUEUE_DEPTH.set(len(events))
    metrics.QUEUE_AGE.set(max(now - oldest, 0))
    metrics.GPU_RUNS.set(len(runs))
    metrics.PARKED.set(len(ledger.listed(name=["event", "gpu-run"], status=ledger.FAILED)))
    metrics.REPLICAS.set(runtime.replica.count)
