"""Serving the set-up page until it has done its job."""

import socket
import sys

from waveport.server.credentials import rehearse_storing
from waveport.server.listening import http_server
from waveport.server.settings import SettingsError, SiteSettings
from waveport.server.setup.app import Setup, create_setup_app


def serve_setup(site: SiteSettings, host: str, listener: socket.socket) -> bool:
    """Whether the App was registered. The port stays open, so no reload finds it closed."""

    def stop() -> None:
        server.should_exit = True

    setup = Setup(site, stop)
    try:
        rehearse_storing(site.credentials_file)
        setup.progress.write(site)
    except OSError as error:
        folder = site.credentials_file.absolute().parent
        raise SettingsError(
            f"WAVEPORT_CREDENTIALS_FILE: the App's key cannot be kept in {folder}: {error.strerror}"
        ) from None
    server = http_server(create_setup_app(setup))
    shown = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    link = f"http://{shown}:{listener.getsockname()[1]}/setup?token={setup.progress.token}"
    print(f"No App is registered yet. To set one up, open {link}", file=sys.stderr, flush=True)
    server.run([listener.dup()])
    return setup.is_finished
