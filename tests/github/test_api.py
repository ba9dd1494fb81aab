import asyncio

import httpx
import pytest
from pytest_httpx import IteratorStream

from waveport.github.api import Account
from waveport.github.auth import App, token_session
from waveport.github.errors import (
    GitHubError,
    NotFoundError,
    RefusedError,
    ThrottledError,
    UnavailableError,
)
from waveport.github.repository import fetch_repository

HOST = "http://127.0.0.1:9"


def call(use, api_url=HOST):
    async def run():
        async with token_session("secret", "a/b", login="bot", api_url=api_url) as api:
            return await use(api)

    return asyncio.run(run())


def post(api):
    return api.write(Account, "POST", "/things", name="x")


@pytest.mark.parametrize(
    ("status", "kind"),
    [
        (404, NotFoundError),
        (403, RefusedError),
        (422, RefusedError),
        (500, UnavailableError),
        (502, UnavailableError),
    ],
)
def test_a_failed_write_is_sorted_and_never_resent(httpx_mock, status, kind):
    errors = ["Line could not be resolved", {"message": "Too long"}, {"code": "x"}]
    httpx_mock.add_response(status, json={"message": "No", "errors": errors})
    with pytest.raises(GitHubError) as caught:
        call(post)
    assert type(caught.value) is kind
    assert str(caught.value).endswith(f"{status}: No; Line could not be resolved; Too long")
    assert len(httpx_mock.get_requests()) == 1


@pytest.mark.parametrize(
    ("status", "headers", "message", "seconds"),
    [
        (403, {"retry-after": "7"}, "Slow down", 7),
        (403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1"}, "API rate limit", 0),
        (403, {}, "You have exceeded a secondary rate limit", 60),
        (422, {}, "was submitted too quickly", 60),
        (429, {}, "Too many requests", 60),
    ],
)
def test_a_rate_limit_says_how_long_to_wait(httpx_mock, status, headers, message, seconds):
    httpx_mock.add_response(status, headers=headers, json={"message": message})
    with pytest.raises(ThrottledError) as caught:
        call(post)
    assert caught.value.seconds == seconds


@pytest.mark.parametrize("error", [httpx.ReadTimeout("late"), httpx.ConnectError("down")])
def test_no_answer_is_worth_another_try(httpx_mock, error):
    httpx_mock.add_exception(error)
    with pytest.raises(UnavailableError):
        call(post)


def test_an_error_page_that_is_not_json_keeps_its_status(httpx_mock):
    httpx_mock.add_response(503, html="<h1>Unicorn</h1>")
    with pytest.raises(UnavailableError, match="503: Service Unavailable"):
        call(post)


def test_a_missing_field_is_named(httpx_mock):
    httpx_mock.add_response(json={"name": "x"})
    with pytest.raises(GitHubError, match="malformed at login"):
        call(post)


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        ({"type": "FORBIDDEN", "message": "Not accessible"}, RefusedError),
        ({"type": "RATE_LIMITED", "message": "Limit"}, ThrottledError),
        ({"message": "Something went wrong while executing your query"}, UnavailableError),
    ],
)
def test_graphql_errors_are_sorted_too(httpx_mock, error, kind):
    httpx_mock.add_response(url=f"{HOST}/api/graphql", json={"errors": [error]})
    with pytest.raises(GitHubError) as caught:
        call(lambda api: api.graphql("{ viewer { login } }"), f"{HOST}/api/v3")
    assert type(caught.value) is kind


def test_a_download_stops_at_its_limit_and_shows_no_token_to_the_storage(httpx_mock):
    storage = "http://127.0.0.1:10/zip"
    chunks = iter([b"x" * 10] * 1000)
    httpx_mock.add_response(302, url=f"{HOST}/repos/a/b/zip", headers={"location": storage})
    httpx_mock.add_response(url=storage, stream=IteratorStream(chunks))
    assert call(lambda api: api.download("/zip", 25)) is None
    assert len(list(chunks)) > 990
    assert "authorization" not in httpx_mock.get_request(url=storage).headers


def test_a_token_is_kept_between_sessions_until_it_is_refused(github):
    github.create_repository()
    app = App(github.app.id, github.app.private_key, github.url)

    async def ask():
        async with app.session(github.installation_id, "acme/kernels") as api:
            return (await fetch_repository(api)).default_branch

    assert asyncio.run(ask()) == asyncio.run(ask()) == "main"
    assert len(github.tokens) == 1

    github.revoke_tokens()
    with pytest.raises(UnavailableError):
        asyncio.run(ask())
    github.fail("apps/create-installation-access-token", status=503)
    with pytest.raises(UnavailableError, match="503"):
        asyncio.run(ask())
    assert asyncio.run(ask()) == "main"
