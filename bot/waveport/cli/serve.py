"""waveport serve"""

from contextlib import suppress

from waveport.cli.usage import UsageError
from waveport.llm import Model
from waveport.server.app import create_app
from waveport.server.listening import http_server, listen
from waveport.server.logs import start_logging
from waveport.server.metrics import metered
from waveport.server.settings import SettingsError, read_settings, read_site
from waveport.server.setup.stage import serve_setup

STARTUP_FAILURE = 3  # as uvicorn has it


def serve(*, host: str = "127.0.0.1", port: int = 8000) -> int:
    """Run the GitHub App.

    With no credentials, it first prints a link to a page that registers the App. For an App that
    exists, set WAVEPORT_APP_ID, WAVEPORT_WEBHOOK_SECRET, and WAVEPORT_PRIVATE_KEY or
    WAVEPORT_PRIVATE_KEY_FILE.

    Parameters
    ----------
    host
        The address to listen on.
    port
        The port to listen on.
    """
    if not 0 <= port <= 65535:
        raise UsageError(f"--port should be from 0 to 65535, not {port}")
    try:
        site = read_site()
        with listen(host, port) as listener:
            if not site.is_registered and not serve_setup(site, host, listener):
                return 0
            server = http_server(create_app(read_settings(), metered(Model.from_environment())))
            start_logging()
            with suppress(KeyboardInterrupt):
                server.run([listener])
    except SettingsError as error:
        raise UsageError(str(error)) from None
    return 0 if server.started else STARTUP_FAILURE
