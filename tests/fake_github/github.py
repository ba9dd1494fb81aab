"""The fake as a test sees it."""

import contextlib
import functools
import threading
import time

from tests.fake_github import payloads
from tests.fake_github.actions.triggers import start_workflows
from tests.fake_github.credentials import App, Token
from tests.fake_github.gateway import Fault, Gateway
from tests.fake_github.repository import Repository
from tests.fake_github.routes.actions import serve_download
from tests.fake_github.routing import ApiError
from tests.fake_github.server import Server
from tests.fake_github.webhooks import Delivery, Outbox


class FakeGitHub:
    installation_id = 7001
    dispatch_returns_run = True
    tree_limit = 100_000
    patch_limit = 500_000

    def __init__(self, folder):
        self.folder = folder
        self.lock = threading.RLock()
        self.app = App(1001, "waveport")
        self.repositories = {}
        self.tokens = {}
        self.downloads = {}
        self._outbox = Outbox()
        self._gateway = Gateway(self)
        self.deliveries = self._outbox.sent
        self.calls = self._gateway.calls
        self.violations = self._gateway.violations

    def __enter__(self):
        self._servers = [Server(self, self._gateway.serve), Server(self, serve_download)]
        self.url, self.storage_url = (server.url for server in self._servers)
        return self

    def __exit__(self, *_):
        for server in self._servers:
            server.close()
        with self.lock:
            for repository in self.repositories.values():
                repository.git.close()

    # Wiring a bot

    def server_environment(self):
        return {
            "WAVEPORT_APP_ID": str(self.app.id),
            "WAVEPORT_PRIVATE_KEY": self.app.private_key,
            "WAVEPORT_WEBHOOK_SECRET": self.app.webhook_secret,
            "WAVEPORT_GITHUB_API_URL": self.url,
        }

    def connect(self, post, settle=None):
        """Deliver by `post(content=, headers=)`; `settle()` returns when the bot is idle."""
        self._outbox.post, self._outbox.settle = post, settle

    def flush(self):
        self._outbox.flush()

    def holding(self):
        """Keep deliveries back, in a list that the test may reorder, until the block ends."""
        return self._outbox.holding()

    def redeliver(self, delivery):
        with self.acting():
            self._outbox.waiting.append(delivery)

    def wait_until(self, condition, timeout=30):
        deadline = time.monotonic() + timeout
        while True:
            self.flush()
            with self.lock:
                if result := condition():
                    return result
            assert time.monotonic() < deadline, f"Not after {timeout} s; last: {self.calls[-5:]}"
            time.sleep(0.02)

    # Repositories

    def create_repository(self, files=None, name="acme/kernels", private=True, source=None):
        with self.lock:
            repository = Repository(self, name, private, files or {}, source)
            self.repositories[name.lower()] = repository
        return repository

    @functools.cached_property
    def repository(self):
        return self.repositories.get("acme/kernels") or self.create_repository()

    def open_pull_request(self, files, base_files=None, **options):
        if base_files:
            self.repository.commit(base_files)
        return self.repository.open_pull_request(files, **options)

    @property
    def runs(self):
        return [run for repository in self.repositories.values() for run in repository.runs]

    # Faults and counts

    def fail(self, operation, status=502, after_write=False, times=1, headers=None, message=None):
        self._gateway.demand_known(operation)
        error = ApiError(status, message or "Server Error", headers=headers)
        self._gateway.faults.append(Fault(operation, error, after_write, times))

    def before(self, operation, callback):
        """Call back once, just before the next such call is served."""
        self._gateway.demand_known(operation)
        self._gateway.callbacks.append((operation, callback))

    def revoke_tokens(self):
        self.tokens.clear()

    @property
    def writes(self):
        return [call for call in self.calls if call.is_write]

    # For the fake's own parts

    @contextlib.contextmanager
    def acting(self):
        """Someone changes the state, and then the events of that change are delivered."""
        with self.lock:
            yield
        self.flush()

    def announce(self, event, action, repository, sender, **details):
        payload = {
            "action": action,
            **details,
            "repository": payloads.repository(repository),
            "installation": {"id": self.installation_id},
            "sender": payloads.user(sender),
        }
        self._outbox.waiting.append(Delivery(event, payload, self.app.webhook_secret))
        start_workflows(repository, event, payload)

    def issue_token(self, app, permissions=None, repositories=None):
        token = Token(app, {"metadata": "read"} | (permissions or app.permissions), repositories)
        self.tokens[token.secret] = token
        return token

    def repository_named(self, name, token):
        """None if there is none, or if the token may not know of it."""
        repository = self.repositories.get(name.lower())
        scope = token.repositories if token else None
        return repository if scope is None or repository in scope else None
