"""Serving the set-up page until it has done its job."""

import sys

import uvicorn

from waveport.server.credentials import rehearse_storing
from waveport.server.listening import listen
from waveport.server.settings import SettingsError, SiteSettings
from waveport.server.setup.app import Setup, create_setup_app

_GRACE_SECONDS = 5


def serve_setup(site: SiteSettings, host: str, port: int) -> bool:
    """Whether the App was registered. The port is free again when this returns."""
    try:
        rehearse_storing(site.credentials_file)
    except OSError as error:
        folder = site.credentials_file.absolute().parent
        raise SettingsError(
            f"WAVEPORT_CREDENTIALS_FILE: the App's key cannot be kept in {folder}: {error.strerror}"
        ) from None

    def stop() -> None:
        server.should_exit = True

    setup = Setup(site, stop)
    config = uvicorn.Config(
        create_setup_app(setup),
        log_config=None,
        access_log=False,  # it would hold the token
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    server = uvicorn.Server(config)
    with listen(host, port) as listener:
        shown = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        link = f"http://{shown}:{listener.getsockname()[1]}/setup?token={setup.token}"
        print(f"No App is registered yet. To set one up, open {link}", file=sys.stderr, flush=True)
        server.run([listener])
    return setup.is_finished
