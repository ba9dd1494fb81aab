"""What a server sees of its calls, and the only ones that it may send again: reads."""

import json
from datetime import timedelta
from typing import Protocol

import httpx
from githubkit.exception import GitHubException, RequestError, RequestFailed, RequestTimeout
from githubkit.typing import RetryOption

READ_RETRY_SECONDS = (0.1, 0.3, 1.0)


class Watcher(Protocol):
    """Sees every call of one installation."""

    async def before_call(self, request: httpx.Request) -> None:
        """Raises ThrottledError to keep it from being sent."""

    async def after_call(self, response: httpx.Response) -> None: ...

    def throttled(self, seconds: float) -> None: ...


def retry_reads(error: GitHubException, retries: int) -> RetryOption:
    """Starting a job of twenty calls again for each lost read would rarely get to its end."""
    cause: object = error
    while isinstance(cause, RequestError) and not isinstance(cause, RequestFailed | RequestTimeout):
        cause = cause.exc
    if not isinstance(cause, RequestFailed | httpx.TransportError):
        return RetryOption(False)
    is_passing = not isinstance(cause, RequestFailed) or cause.response.status_code >= 500
    if retries >= len(READ_RETRY_SECONDS) or not (is_passing and _changes_nothing(cause.request)):
        return RetryOption(False)
    return RetryOption(True, timedelta(seconds=READ_RETRY_SECONDS[retries]))


def _changes_nothing(request: httpx.Request) -> bool:
    if request.method == "GET" or request.url.path.endswith("/access_tokens"):
        return True
    is_graphql = request.url.path.endswith("/graphql")
    return is_graphql and json.loads(request.content).get("query", "").lstrip().startswith("query")
