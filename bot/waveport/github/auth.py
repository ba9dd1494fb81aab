"""The two ways in: as an installation of the App, or with a plain token."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import cache
from typing import Any

import httpx
import jwt
from githubkit import AppAuthStrategy, GitHub, TokenAuthStrategy
from githubkit.auth import BaseAuthStrategy
from githubkit.cache import MemCacheStrategy

from waveport.github.api import HEADERS, Api, Identity, Record
from waveport.github.errors import GitHubError, ThrottledError, sorted_errors
from waveport.github.installation_token import AlwaysItsToken
from waveport.github.traffic import Watcher, retry_reads

API_URL = "https://api.github.com"
TIMEOUT_SECONDS = 30

_tls = cache(httpx.create_ssl_context)  # loading the certificates costs more than a call


class _Registration(Record):
    slug: str


class App:
    """Keeps each installation's token between sessions. Making one calls nothing."""

    def __init__(
        self,
        app_id: int,
        private_key: str,
        api_url: str = API_URL,
        watcher: Callable[[int], Watcher] | None = None,
    ) -> None:
        """A server gives a `watcher` for each installation. Its failed reads are also retried."""
        self._watcher = watcher
        self._auth = AppAuthStrategy(app_id, private_key)
        self._api_url = api_url
        self._identity = Identity(self._login, app_id)
        self._tokens: dict[int, MemCacheStrategy] = {}
        self._slug: str | None = None

    @asynccontextmanager
    async def session(self, installation: int, repository: str) -> AsyncIterator[Api]:
        tokens = self._tokens.setdefault(installation, MemCacheStrategy())
        watcher = self._watcher(installation) if self._watcher else None
        auth = AlwaysItsToken(self._auth.as_installation(installation))
        client = new_client(auth, self._api_url, tokens, watcher, retries=watcher is not None)
        try:
            async with client:
                yield Api(client, self._identity, repository)
        except GitHubError as error:
            if error.status == 401:
                self._tokens.pop(installation, None)
            if watcher and isinstance(error, ThrottledError):
                watcher.throttled(error.seconds)
            raise

    def own_session(self) -> GitHub[Any]:
        """As the App itself, outside any installation."""
        retries = self._watcher is not None
        return new_client(self._auth, self._api_url, MemCacheStrategy(), retries=retries)

    async def _login(self) -> str:
        if self._slug is None:
            client = self.own_session()
            with sorted_errors():
                answer = await client.arequest("GET", "/app", headers=HEADERS)
                self._slug = _Registration.model_validate_json(answer.content).slug
        return f"{self._slug}[bot]"


@asynccontextmanager
async def token_session(
    token: str, repository: str, *, login: str, api_url: str = API_URL
) -> AsyncIterator[Api]:
    """`login` is the token's owner, such as "github-actions[bot]", which cannot ask for its own."""

    async def known_login() -> str:
        return login

    async with new_client(TokenAuthStrategy(token), api_url, MemCacheStrategy()) as client:
        yield Api(client, Identity(known_login), repository)


def can_sign(private_key: str) -> bool:
    try:
        jwt.encode({}, private_key, algorithm="RS256")
    except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
        return False
    return True


def new_client(
    auth: BaseAuthStrategy,
    api_url: str,
    tokens: MemCacheStrategy,
    watcher: Watcher | None = None,
    *,
    retries: bool = False,
) -> GitHub[Any]:
    # By default githubkit has no time limit, and resends a POST that may have taken effect.
    return GitHub(
        auth,
        base_url=api_url,
        user_agent="waveport",
        timeout=TIMEOUT_SECONDS,
        ssl_verify=_tls(),
        auto_retry=retry_reads if retries else False,
        async_event_hooks=(
            {"request": [watcher.before_call], "response": [watcher.after_call]} if watcher else {}
        ),
        http_cache=False,
        cache_strategy=tokens,
    )
