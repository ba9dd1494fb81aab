"""Opening the server's port, and serving HTTP on it."""

import asyncio
import socket

import uvicorn
from litestar import Litestar
from uvicorn.protocols.http.h11_impl import H11Protocol

from waveport.server.settings import SettingsError

HEADER_SECONDS = 20
GRACE_SECONDS = 10  # as long as GitHub waits for an answer


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        reason = str(error.strerror).partition(" (while")[0]
        raise SettingsError(f"cannot listen on {host}, port {port}: {reason}") from None


def http_server(app: Litestar) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=_ImpatientProtocol,
        lifespan="on",
        log_config=None,
        access_log=False,  # it would hold the set-up page's token
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    return uvicorn.Server(config)


class _ImpatientProtocol(H11Protocol):
    """Hangs up on a client whose headers never end, for which uvicorn would wait for ever."""

    _hang_up: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._expect_request()

    def on_response_complete(self) -> None:
        self._expect_request()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._stop_expecting()

    def _expect_request(self) -> None:
        self._stop_expecting()
        self._hang_up = self.loop.call_later(HEADER_SECONDS, self._close_unless_past, self.cycle)

    def _stop_expecting(self) -> None:
        if self._hang_up:
            self._hang_up.cancel()

    def _close_unless_past(self, cycle: object) -> None:
        if self.cycle is cycle:
            self.transport.close()
