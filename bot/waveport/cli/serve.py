"""waveport serve"""

import uvicorn

from waveport.cli.usage import UsageError
from waveport.llm import Model
from waveport.server.app import create_app
from waveport.server.listening import listen
from waveport.server.logs import start_logging
from waveport.server.metrics import metered
from waveport.server.settings import SettingsError, read_settings, read_site
from waveport.server.setup.stage import serve_setup


def serve(*, host: str = "127.0.0.1", port: int = 8000) -> None:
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
        if not site.is_registered and not serve_setup(site, host, port):
            return
        settings = read_settings()
        listen(host, port).close()  # uvicorn would find it taken only after jobs have resumed
        app = create_app(settings, metered(Model.from_environment()))
    except SettingsError as error:
        raise UsageError(str(error)) from None
    start_logging()
    uvicorn.run(
        app,
        host=host,
        port=port,
        lifespan="on",
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=10,  # as long as GitHub waits for an answer
    )
