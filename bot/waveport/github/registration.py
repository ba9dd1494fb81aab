"""The App itself on GitHub: registering it, and how it is set up and installed."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from itertools import count
from typing import Any
from urllib.parse import quote

from githubkit import AppAuthStrategy, GitHub, UnauthAuthStrategy
from githubkit.cache import MemCacheStrategy
from pydantic import Field, RootModel

from waveport.github.api import HEADERS, PAGE_SIZE, Account, Api, R, Record
from waveport.github.auth import new_client
from waveport.github.errors import sorted_errors


class Registration(Record):
    id: int
    slug: str
    permissions: dict[str, str] = Field(default_factory=dict)
    events: tuple[str, ...] = ()


class NewApp(Registration):
    html_url: str
    pem: str = Field(repr=False)
    webhook_secret: str = Field(repr=False)


class Hook(Record):
    url: str = ""
    content_type: str = "json"


class LoggedDelivery(Record):
    event: str
    status: str = ""
    status_code: int = 0


class _Owner(Account):
    login: str = ""  # an enterprise has none


class Installation(Record):
    id: int
    account: _Owner | None = None
    permissions: dict[str, str] = Field(default_factory=dict)
    suspended_at: str | None = None

    @property
    def owner(self) -> str:
        return self.account.login if self.account else ""


class InstalledRepository(Record):
    full_name: str
    default_branch: str
    private: bool = True


class _Repositories(Record):
    total_count: int
    repositories: list[InstalledRepository]


class _Workflow(Record):
    state: str


async def redeem_manifest(api_url: str, code: str) -> NewApp:
    """Trades the code that ends the manifest flow for the App's credentials. It works once."""
    async with new_client(UnauthAuthStrategy(), api_url, MemCacheStrategy()) as client:
        path = f"/app-manifests/{quote(code, safe='')}/conversions"
        return await _call(client, NewApp, path, method="POST")


@dataclass(frozen=True)
class AppRecords:
    """What GitHub tells the App about itself."""

    client: GitHub[Any]

    async def registration(self) -> Registration:
        return await _call(self.client, Registration, "/app")

    async def hook(self) -> Hook:
        return await _call(self.client, Hook, "/app/hook/config")

    async def attempts(self) -> list[LoggedDelivery]:
        """The latest deliveries, newest first."""
        return (
            await _call(self.client, RootModel[list[LoggedDelivery]], "/app/hook/deliveries")
        ).root

    async def installations(self) -> list[Installation]:
        found: list[Installation] = []
        for page in count(1):
            path = f"/app/installations?per_page={PAGE_SIZE}&page={page}"
            listed = (await _call(self.client, RootModel[list[Installation]], path)).root
            found += listed
            if len(listed) < PAGE_SIZE:
                break
        return found


@asynccontextmanager
async def app_records(app_id: int, private_key: str, api_url: str) -> AsyncIterator[AppRecords]:
    auth = AppAuthStrategy(app_id, private_key)
    async with new_client(auth, api_url, MemCacheStrategy()) as client:
        yield AppRecords(client)


async def installed_repositories(api: Api, limit: int) -> tuple[list[InstalledRepository], int]:
    """The first few of the session's installation, and how many it has."""
    page = await _call(api.client, _Repositories, f"/installation/repositories?per_page={limit}")
    return page.repositories, page.total_count


async def describe_repository(api: Api) -> InstalledRepository:
    return await api.get(InstalledRepository, "")


async def workflow_is_enabled(api: Api, workflow: str) -> bool:
    return (await api.get(_Workflow, f"/actions/workflows/{workflow}")).state == "active"


async def _call(client: GitHub[Any], model: type[R], path: str, method: str = "GET") -> R:
    with sorted_errors():
        answer = await client.arequest(method, path, headers=HEADERS)
        return model.model_validate_json(answer.content)
