"""The manifest flow: a few questions, a form that the browser posts to GitHub, and its return."""

import asyncio
import hmac
import re
import secrets
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import parse_qsl

from litestar import Litestar, MediaType, Request, Response, get, post

from waveport.github.errors import GitHubError, RefusedError
from waveport.github.registration import NewApp, redeem_manifest
from waveport.server.credentials import StoredCredentials, store_credentials
from waveport.server.settings import OWNER_PATTERN, SiteSettings
from waveport.server.setup import pages
from waveport.server.setup.manifest import manifest

MAX_FORM_BYTES = 4096

_ADDRESS = re.compile(r"https?://[\w.:\[\]-]+(/[\w.~/-]*)?", re.ASCII)

Page = Response[str]
AnyRequest = Request[Any, Any, Any]


class Setup:
    """`finished` is called once the credentials are stored. From then on no request is obeyed."""

    def __init__(self, site: SiteSettings, finished: Callable[[], None]) -> None:
        self.token = secrets.token_urlsafe(32)
        self.is_finished = False
        self._site = site
        self._finished = finished
        self._state = secrets.token_urlsafe(32)  # GitHub sees this one, and never the token
        self._new_app: NewApp | None = None  # kept, so that a failed write loses nothing
        self._turn = asyncio.Lock()

    def ask(self, token: str) -> Page:
        if not self._admits(token, self.token):
            return _locked()
        return _page(pages.questions(self.token, self._site.github_home, {}))

    def hand_over(self, answers: Mapping[str, str], origin: str) -> Page:
        if not self._admits(answers.get("token", ""), self.token):
            return _locked()
        github = self._site.github_home
        address = answers.get("address", "").strip().rstrip("/").removesuffix("/webhook")
        organization = answers.get("organization", "").strip()
        if problem := _problem(address, organization):
            return _page(pages.questions(self.token, github, answers, problem), 400)
        # The browser may be here through a tunnel, before the public address works.
        tunnelled = _ADDRESS.fullmatch(origin) and not f"{address}/".startswith(f"{origin}/")
        redirect = f"{origin if tunnelled else address}/setup/done"
        account = organization and f"/organizations/{organization}"
        target = f"{github}{account}/settings/apps/new?state={self._state}"
        return _page(
            pages.permissions(target, manifest(address, redirect, public="public" in answers))
        )

    async def finish(self, code: str, state: str) -> Page:
        async with self._turn:
            if not self._admits(state, self._state):
                return _locked()
            api_url, file = str(self._site.github_api_url), self._site.credentials_file.absolute()
            try:
                app = self._new_app = self._new_app or await redeem_manifest(api_url, code or "-")
                credentials = StoredCredentials(
                    github_api_url=api_url,
                    app_id=app.id,
                    private_key=app.pem,
                    webhook_secret=app.webhook_secret,
                )
                store_credentials(credentials, file)
            except RefusedError as error:
                advice = (
                    f"{error}. Its code works once, within an hour. Delete the App on GitHub if it"
                    " was made, and start again from the link that the server printed."
                )
                return _page(pages.refusal("GitHub did not hand over the key", advice), 400)
            except GitHubError as error:
                advice = f"{error}. Reload this page to try again."
                return _page(pages.refusal("GitHub did not hand over the key", advice), 502)
            except OSError as error:
                advice = f"{file}: {error.strerror}. Mend that while the server runs, then reload."
                return _page(pages.refusal("The key is not stored yet", advice), 500)
            self.is_finished = True
            self._finished()
            return _page(pages.registered(app.slug, f"{app.html_url}/installations/new", str(file)))

    def _admits(self, given: str, expected: str) -> bool:
        return hmac.compare_digest(given.encode(), expected.encode()) and not self.is_finished


def create_setup_app(setup: Setup) -> Litestar:
    @get(["/", "/setup"])
    async def ask(request: AnyRequest) -> Page:
        return setup.ask(request.query_params.get("token", ""))

    @post("/setup")
    async def hand_over(request: AnyRequest) -> Page:
        answers = dict(parse_qsl((await request.body()).decode(errors="replace")))
        return setup.hand_over(answers, request.headers.get("origin", ""))

    @get("/setup/done")
    async def finish(request: AnyRequest) -> Page:
        query = request.query_params
        return await setup.finish(query.get("code", ""), query.get("state", ""))

    @get("/healthz")
    async def healthz() -> dict[str, str]:
        return {"status": "setup"}

    @post("/webhook", status_code=503)
    async def webhook() -> dict[str, str]:
        return {"status": "setup"}

    return Litestar(
        [ask, hand_over, finish, healthz, webhook],
        request_max_body_size=MAX_FORM_BYTES,
        openapi_config=None,
        logging_config=None,
    )


def _problem(address: str, organization: str) -> str:
    if not _ADDRESS.fullmatch(address):
        return "The address should be like https://waveport.example.com."
    if organization and not re.fullmatch(OWNER_PATTERN, organization):
        return "The organization should be its name as in a repository's address, such as acme."
    return ""


def _locked() -> Page:
    advice = "Open the link that waveport serve printed when it last started."
    return _page(pages.refusal("This page needs its token", advice), 403)


def _page(html: str, status: int = 200) -> Page:
    return Response(html, status_code=status, media_type=MediaType.HTML, headers=pages.HEADERS)
