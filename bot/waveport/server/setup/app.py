"""The manifest flow: a few questions, a form that the browser posts to GitHub, and its return.

Each step that is shown is a GET, so Back and reload repeat nothing.
"""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

from litestar import Litestar, MediaType, Request, Response, get, post
from litestar.handlers import HTTPRouteHandler

from waveport.github.addresses import is_own_server
from waveport.github.errors import GitHubError, RefusedError
from waveport.github.registration import NewApp, redeem_manifest
from waveport.server.bodies import Bodies
from waveport.server.credentials import StoredCredentials, store_credentials
from waveport.server.settings import SiteSettings
from waveport.server.setup import pages
from waveport.server.setup.answers import Answers, is_address
from waveport.server.setup.manifest import manifest
from waveport.server.setup.progress import Progress, Registered, digest

MAX_FORM_BYTES = 4096

Page = Response[str]
AnyRequest = Request[Any, Any, Any]


class Setup:
    """`finished` is called once the credentials are stored. From then on it only says so."""

    def __init__(
        self,
        site: SiteSettings,
        finished: Callable[[], None] = lambda: None,
        *,
        registered: bool = False,
    ) -> None:
        self.progress = Progress.read(site)
        self.is_finished = registered
        self._site = site
        self._finished = finished
        self._new_app: tuple[NewApp, str] | None = None  # so that a failed write loses nothing
        self._turn = asyncio.Lock()

    def show(self, form: Mapping[str, str], origin: str) -> Page:
        """The questions, or once the form holds answers, what the App will ask for."""
        progress, github = self.progress, self._site.github_home
        admitted = progress.has_token(form.get("token", ""))
        if self.is_finished:
            return self._standing(admitted)
        if not admitted:
            return _page(pages.locked(), 403)
        if "address" not in form:
            return _page(pages.questions(progress, github, progress.answers, {}))
        answers = Answers.from_form(form)
        if problems := answers.problems:
            return _page(pages.questions(progress, github, answers, problems), 400)
        self._note(answers=answers, origin=origin if is_address(origin) else progress.origin)
        # The browser may be here through a tunnel, before the public address works.
        origin, address = self.progress.origin, answers.address
        tunnelled = origin and not f"{address}/".startswith(f"{origin}/")
        redirect = f"{origin if tunnelled else address}/setup/done"
        asked = manifest(address, redirect, public=answers.public)
        warning = answers.warning(own_github=is_own_server(github))
        return _page(pages.permissions(self.progress, self._target(answers), asked, warning))

    def hand_over(self, query: Mapping[str, str]) -> Page:
        """The form passes through here, so that a forgotten tab registers no second App."""
        admitted = self.progress.has_token(query.get("token", ""))
        if self.is_finished:
            return _redirect(f"../setup?token={self.progress.token if admitted else ''}", 303)
        answers = Answers.from_form({"organization": query.get("organization", "")})
        if not admitted or "organization" in answers.problems:
            return _page(pages.locked(), 403)
        self._note(went_to_github=True)
        return _redirect(self._target(answers), 307)

    async def finish(self, code: str, state: str) -> Page:
        admitted = self.progress.has_state(state)
        async with self._turn:
            if admitted and not self.is_finished and (failure := await self._collect(code)):
                return failure
        if not self.is_finished:
            return _page(pages.stranded(self._settings_url(Answers())), 403)
        ours = self.progress.registered
        if admitted and ours and ours.code != digest(code):
            return _page(pages.second_app(ours.slug, self._apps_url), 409)
        return self._standing(admitted)

    async def _collect(self, code: str) -> Page | None:
        api_url, file = str(self._site.github_api_url), self._site.credentials_file.absolute()
        try:
            self._new_app = self._new_app or (await redeem_manifest(api_url, code or "-"), code)
            app, code = self._new_app
            credentials = StoredCredentials(
                github_api_url=api_url,
                app_id=app.id,
                private_key=app.pem,
                webhook_secret=app.webhook_secret,
            )
            store_credentials(credentials, file)
        except RefusedError as error:
            return _page(pages.code_refused(str(error), self._apps_url), 400)
        except GitHubError as error:
            advice = f"{error}. Reload this page to try again."
            return _page(pages.refusal("GitHub did not hand over the key", advice), 502)
        except OSError as error:
            advice = f"{file}: {error.strerror}. Mend that while the server runs, then reload."
            return _page(pages.refusal("The key is not stored yet", advice), 500)
        self._note(registered=Registered(slug=app.slug, html_url=app.html_url, code=digest(code)))
        self.is_finished = True
        self._finished()
        return None

    def _standing(self, admitted: bool) -> Page:
        if admitted and (app := self.progress.registered):
            return _page(pages.registered(app, str(self._site.credentials_file.absolute())))
        return _page(pages.closed())

    def _note(self, **changes: object) -> None:
        self.progress = self.progress.model_copy(update=changes)
        with suppress(OSError):  # the secrets are on disk since the start; the rest is a comfort
            self.progress.write(self._site)

    def _settings_url(self, answers: Answers) -> str:
        account = answers.organization and f"/organizations/{answers.organization}"
        return f"{self._site.github_home}{account}/settings/apps"

    @property
    def _apps_url(self) -> str:
        return self._settings_url(self.progress.answers)

    def _target(self, answers: Answers) -> str:
        return f"{self._settings_url(answers)}/new?state={self.progress.state}"


def setup_routes(setup: Setup) -> list[HTTPRouteHandler]:
    """The running server has them too, for a tab that was left open."""
    bodies = Bodies()

    @get(["/", "/setup"])
    async def show(request: AnyRequest) -> Page:
        origin = request.headers.get("referer", "").removesuffix("/")
        return setup.show(dict(request.query_params), origin)

    @post("/setup", request_max_body_size=MAX_FORM_BYTES)
    async def answer(request: AnyRequest) -> Page:
        form = dict(parse_qsl((await bodies.read(request.stream())).decode(errors="replace")))
        return setup.show({"address": ""} | form, request.headers.get("origin", ""))

    @post("/setup/register")
    async def hand_over(request: AnyRequest) -> Page:
        return setup.hand_over(dict(request.query_params))

    @get("/setup/done")
    async def finish(request: AnyRequest) -> Page:
        query = request.query_params
        return await setup.finish(query.get("code", ""), query.get("state", ""))

    return [show, answer, hand_over, finish]


def create_setup_app(setup: Setup) -> Litestar:
    @get("/healthz")
    async def healthz() -> dict[str, str]:
        return {"status": "setup"}

    @post("/webhook", status_code=503)
    async def webhook() -> dict[str, str]:
        return {"status": "setup"}

    return Litestar(
        [*setup_routes(setup), healthz, webhook], openapi_config=None, logging_config=None
    )


def _page(html: str, status: int = 200) -> Page:
    return Response(html, status_code=status, media_type=MediaType.HTML, headers=pages.HEADERS)


def _redirect(location: str, status: int) -> Page:
    return Response("", status_code=status, headers=pages.HEADERS | {"Location": location})
