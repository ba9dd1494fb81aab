"""Every subject in turn. One that fails hides only what depends on it."""

from collections.abc import AsyncIterator, Iterator, Sequence
from pathlib import Path

from waveport.github.auth import App
from waveport.github.errors import GitHubError, NotFoundError
from waveport.github.registration import (
    Installation,
    InstalledRepository,
    Registration,
    app_records,
    describe_repository,
    installed_repositories,
)
from waveport.llm import Model
from waveport.server.doctor.diagnosis import Diagnosis, Subject
from waveport.server.doctor.machine import examine_database, examine_model, examine_toolchain
from waveport.server.doctor.permissions import examine_installations, examine_permissions
from waveport.server.doctor.webhook import examine_webhook
from waveport.server.doctor.workflow import examine_runner
from waveport.server.settings import Settings, SettingsError, SiteSettings, read_settings

MAX_REPOSITORIES = 50  # each costs up to six calls

_NEED_THE_APP: tuple[Subject, ...] = ("permissions", "webhook", "runner workflow")


async def examine(site: SiteSettings, repositories: Sequence[str]) -> AsyncIterator[Diagnosis]:
    """With no `repositories`, the runner workflows of the first few that have the App."""
    try:
        settings = read_settings()
        async with app_records(*_access(settings)) as records:
            app = await records.registration()
    except (SettingsError, GitHubError) as error:
        yield _no_credentials(site, error)
        for subject in _NEED_THE_APP:
            yield Diagnosis(subject, "skipped", "It needs the credentials.")
    else:
        found = f"{settings.github_api_url} knows them as the App {app.slug}."
        yield Diagnosis("credentials", "ok", found)
        for each in _exposed(settings.private_key_file, settings.credentials_file):
            yield each
        async for each in _examine_app(settings, app, repositories):
            yield each
    yield examine_database(site.database_url)
    yield examine_model(Model.from_environment())
    for each in examine_toolchain():
        yield each


def _access(settings: Settings) -> tuple[int, str, str]:
    return settings.app_id, settings.private_key.get_secret_value(), str(settings.github_api_url)


def _no_credentials(site: SiteSettings, error: SettingsError | GitHubError) -> Diagnosis:
    if not site.is_registered:
        found = f"None is in the environment, and there is no {site.credentials_file.absolute()}."
        remedy = (
            "Run doctor with the server's folder and variables, or run waveport serve and open the"
            " link that it prints. The command line and the Action need none."
        )
        return Diagnosis("credentials", "failed", found, remedy)
    if isinstance(error, SettingsError):
        remedy = "Set what is named, from the App's settings on GitHub."
    elif error.status in (401, 404):
        remedy = (
            "Check that WAVEPORT_APP_ID and the key are of one App, that the key was not deleted,"
            " and that the clock is right. On Enterprise Server, set WAVEPORT_GITHUB_URL."
        )
    else:
        remedy = (
            "Check the route to GitHub, and WAVEPORT_GITHUB_URL on Enterprise Server. Name a"
            " private certificate authority in SSL_CERT_FILE."
        )
    return Diagnosis("credentials", "failed", f"{error}.", remedy)


def _exposed(*files: Path | None) -> Iterator[Diagnosis]:
    for file in files:
        if file and file.exists() and file.stat().st_mode & 0o044:
            found = f"Other users can read the key in {file}."
            yield Diagnosis("credentials", "warning", found, f"chmod 600 {file}")


async def _examine_app(
    settings: Settings, app: Registration, repositories: Sequence[str]
) -> AsyncIterator[Diagnosis]:
    for each in examine_permissions(app):
        yield each
    installations: list[Installation] = []
    async with app_records(*_access(settings)) as records:
        try:
            installations = await records.installations()
            for each in examine_installations(app, installations, settings):
                yield each
        except GitHubError as error:
            yield _unanswered("permissions", "The installations", error)
        try:
            async for each in examine_webhook(records, settings.webhook_secret.get_secret_value()):
                yield each
        except GitHubError as error:
            yield _unanswered("webhook", "The webhook", error)
    served = [one for one in installations if settings.serves(one.owner) and not one.suspended_at]
    github = App(*_access(settings))
    runners = _named(github, served, repositories) if repositories else _first(github, served)
    told = False
    async for each in runners:
        told = True
        yield each
    if not told:
        remedy = "For GPU runs, set runner in waveport.toml on the default branch."
        yield Diagnosis("runner workflow", "skipped", "No repository seen has a runner.", remedy)


async def _named(
    github: App, installations: Sequence[Installation], names: Sequence[str]
) -> AsyncIterator[Diagnosis]:
    by_owner = {each.owner.lower(): each.id for each in installations}
    for name in names:
        try:
            installation = by_owner[name.partition("/")[0].lower()]
            async with github.session(installation, name) as api:
                source = await describe_repository(api)
        except (KeyError, NotFoundError):
            remedy = "Install the App on it, and check WAVEPORT_ALLOWED_OWNERS."
            yield Diagnosis("runner workflow", "failed", f"{name} is not served.", remedy)
        except GitHubError as error:
            yield _unanswered("runner workflow", name, error)
        else:
            async for each in _runner(github, installation, source):
                yield each


async def _first(github: App, installations: Sequence[Installation]) -> AsyncIterator[Diagnosis]:
    room, complete = MAX_REPOSITORIES, len(installations) <= MAX_REPOSITORIES
    for installation in installations[:MAX_REPOSITORIES]:
        try:
            async with github.session(installation.id, "") as api:
                listed, total = await installed_repositories(api, MAX_REPOSITORIES)
        except GitHubError as error:
            yield _unanswered("runner workflow", installation.owner, error)
            continue
        for source in listed[:room]:
            async for each in _runner(github, installation.id, source):
                yield each
        complete &= total <= room
        room = max(room - total, 0)
    if not complete:
        found = f"Only the first {MAX_REPOSITORIES} repositories were examined."
        yield Diagnosis("runner workflow", "skipped", found, "Name others: doctor OWNER/NAME.")


async def _runner(
    github: App, installation: int, source: InstalledRepository
) -> AsyncIterator[Diagnosis]:
    try:
        async with github.session(installation, source.full_name) as api:
            async for each in examine_runner(api, source):
                yield each
    except GitHubError as error:
        yield _unanswered("runner workflow", source.full_name, error)


def _unanswered(subject: Subject, what: str, error: GitHubError) -> Diagnosis:
    remedy = "Mend any permission named above, and ask again."
    return Diagnosis(subject, "failed", f"{what} could not be examined. {error}.", remedy)
