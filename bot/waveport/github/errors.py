"""Failed calls, sorted by what the caller can do about them."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx
from githubkit.exception import (
    GraphQLFailed,
    RateLimitExceeded,
    RequestError,
    RequestFailed,
)
from pydantic import ValidationError

SECONDARY_LIMIT_SECONDS = 60  # GitHub's advice where it names no time
_SECONDARY_LIMIT_WORDS = ("secondary rate limit", "submitted too quickly")


class GitHubError(Exception):
    """The message may quote GitHub, and never holds a credential."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class RefusedError(GitHubError):
    """GitHub understood and said no. Nothing was written."""


class NotFoundError(RefusedError):
    """It is gone, or hidden from this token."""


class UnavailableError(GitHubError):
    """Worth another try. A write may have taken effect all the same."""


class ThrottledError(UnavailableError):
    """Worth another try after `seconds`. Nothing was written."""

    def __init__(self, message: str, status: int, seconds: float) -> None:
        super().__init__(message, status)
        self.seconds = seconds


@contextmanager
def sorted_errors() -> Iterator[None]:
    """Turns whatever githubkit and httpx raise into a `GitHubError`."""
    try:
        yield
    except RequestError as error:
        if isinstance(error.exc, ThrottledError):  # kept back before it was sent
            raise error.exc from None
        # A token that could not be minted arrives wrapped in the call that needed it.
        failure = error.exc if isinstance(error.exc, RequestFailed) else error
        if isinstance(failure, RequestFailed):
            raise _from_response(failure) from None
        raise UnavailableError(f"No answer from GitHub ({type(error.exc).__name__})") from None
    except httpx.HTTPError as error:
        raise UnavailableError(f"GitHub's answer broke off ({type(error).__name__})") from None
    except GraphQLFailed as error:
        problem = (error.response.errors or [])[0]
        passing = problem.type in ("INTERNAL", "SERVICE_UNAVAILABLE") or problem.message.startswith(
            "Something went wrong"
        )
        kind = UnavailableError if passing else RefusedError
        raise kind(f"GitHub answered: {problem.message[:300]}") from None
    except ValidationError as error:
        key = ".".join(map(str, error.errors()[0]["loc"])) or "its top level"
        raise GitHubError(f"GitHub's answer is malformed at {key}") from None


def _from_response(failure: RequestFailed) -> GitHubError:
    response = failure.response.raw_response
    status = response.status_code
    message = f"GitHub answered {status}: {_reason(response)[:300]}"
    if isinstance(failure, RateLimitExceeded):
        return ThrottledError(message, status, failure.retry_after.total_seconds())
    if status == 429 or any(words in message.lower() for words in _SECONDARY_LIMIT_WORDS):
        return ThrottledError(message, status, SECONDARY_LIMIT_SECONDS)
    if status == 401:  # a revoked token: the next try mints another
        return ThrottledError(message, status, 0)
    if status >= 500 or status == 408:
        return UnavailableError(message, status)
    return (NotFoundError if status in (404, 410) else RefusedError)(message, status)


def _reason(response: httpx.Response) -> str:
    try:
        body = response.json()
        details = [e if isinstance(e, str) else e.get("message") for e in body.get("errors", ())]
        return "; ".join(filter(None, [body["message"], *details]))
    except (ValueError, KeyError, TypeError, AttributeError):
        return response.reason_phrase
