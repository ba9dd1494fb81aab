"""The fake as a test sees it."""

import contextlib
import functools
import math
import random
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
    is_enterprise_server = False
    reused_temp = None
    tree_limit = 100_000
    patch_limit = 500_000

    def __init__(self, folder):
        self.folder = folder
        self.lock = threading.RLock()
        self.app = App(1001, "waveport")
        self.repositories = {}
        self.former_names = {}
        self.tokens = {}
        self.installation_details = {}
        self.uninstalled = set()
        self.downloads = {}
        self._outbox = Outbox()
        self._gateway = Gateway(self)
        self.deliveries = self._outbox.sent
        self.attempts = self._outbox.attempts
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

    def deliver(self, delivery, post):
        """Send a held delivery now, from any thread."""
        self._outbox.send(delivery, post)

    def redeliver(self, delivery):
        with self.acting():
            self._outbox.waiting.append(delivery)

    def wait_until(self, condition, timeout=120):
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

    @property
    def installations(self):
        """A repository is in the usual one until its `installation_id` is set."""
        return {self.installation_id, *(r.installation_id for r in self.repositories.values())}

    def uninstall(self, installation):
        payload = {"action": "deleted", "installation": {"id": installation}}
        with self.acting():
            self.uninstalled.add(installation)
            self._outbox.waiting.append(Delivery("installation", payload, self.app.webhook_secret))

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

    def fail_at_random(self, share, seed):
        """That share of all calls answers 502. Half of the writes among them take effect first."""
        self._gateway.failing_share, self._gateway.chance = share, random.Random(seed)

    def exhaust(self, installation, seconds):
        """The installation's hourly budget is spent, and returns after so long."""
        self._gateway.exhausted_until[installation] = math.ceil(time.time() + seconds)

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
            "installation": {"id": repository.installation_id},
            "sender": payloads.user(sender),
        }
        if event != "merge_group" or event in self.app.events:
            self._outbox.waiting.append(Delivery(event, payload, self.app.webhook_secret))
        start_workflows(repository, event, payload)

    def issue_token(self, app, permissions=None, repositories=None):
        token = Token(app, {"metadata": "read"} | (permissions or app.permissions), repositories)
        self.tokens[token.secret] = token
        return token

    def repository_named(self, name, token):
        """None if there is none, or if the token may not know of it."""
        repository = self.repositories.get(name.lower()) or self.former_names.get(name.lower())
        if repository and token and token.installation not in (None, repository.installation_id):
            return None
        scope = token.repositories if token else None
        return repository if scope is None or repository in scope else None
