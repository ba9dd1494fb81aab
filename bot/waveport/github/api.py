"""Calls on one repository. Nothing here retries: only the caller knows if a write may repeat."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import httpx
from githubkit import GitHub
from pydantic import BaseModel, ConfigDict

from waveport.github.errors import sorted_errors

# The one version that github.com and every supported Enterprise Server share.
HEADERS = {"X-GitHub-Api-Version": "2022-11-28"}
PAGE_SIZE = 100


class Record(BaseModel):
    """Part of an answer or a payload. It declares only the fields that waveport reads."""

    model_config = ConfigDict(frozen=True, extra="ignore")


class Account(Record):
    login: str


R = TypeVar("R", bound=BaseModel)


@dataclass(frozen=True)
class Identity:
    """Whom GitHub shows as the author of what we write."""

    login: Callable[[], Awaitable[str]]  # may cost a call, so it is asked only when needed
    app_id: int | None = None

    async def is_ours(self, account: Account | None) -> bool:
        return account is not None and account.login == await self.login()


@dataclass(frozen=True)
class Api:
    client: GitHub[Any]
    identity: Identity
    repository: str  # owner/name

    def at(self, repository: str) -> "Api":
        return replace(self, repository=repository)

    async def get(self, model: type[R], path: str, **query: str | int) -> R:
        return _parse(model, await self._request("GET", self._url(path), query=query))

    async def write(self, model: type[R], method: str, path: str, **body: object) -> R:
        return _parse(model, await self._request(method, self._url(path), body=body))

    async def pages(
        self, model: type[R], path: str, *, key: str | None = None, **query: str | int
    ) -> list[R]:
        """Every item of a list, which is the answer itself or stands in it under `key`."""
        return [item async for item in self.items(model, path, key=key, **query)]

    async def items(
        self, model: type[R], path: str, *, key: str | None = None, **query: str | int
    ) -> AsyncIterator[R]:
        """Like `pages`, but holds one page at a time."""
        response = await self._request("GET", self._url(path), {**query, "per_page": PAGE_SIZE})
        while True:
            page = response.json()
            with sorted_errors():
                items = [model.model_validate(item) for item in (page[key] if key else page)]
            for item in items:
                yield item
            if "next" not in response.links:
                return
            response = await self._request("GET", response.links["next"]["url"])

    async def query(self, document: str, **variables: object) -> dict[str, Any]:
        """The `repository` of a GraphQL query that declares `$owner` and `$name`."""
        owner, name = self.repository.split("/")
        answer = await self.graphql(document, owner=owner, name=name, **variables)
        return dict(answer["repository"])

    async def graphql(self, document: str, **variables: object) -> dict[str, Any]:
        with sorted_errors():
            return await self.client.graphql.arequest(document, variables)

    async def download(self, path: str, limit: int) -> bytes | None:
        """None as soon as more than `limit` bytes have arrived."""
        content = bytearray()
        with sorted_errors():
            answer = await self.client.arequest(
                "GET", self._url(path), headers=HEADERS, stream=True
            )
            try:
                async for chunk in answer.raw_response.aiter_bytes():
                    content += chunk
                    if len(content) > limit:
                        return None
            finally:
                await answer.raw_response.aclose()
        return bytes(content)

    def _url(self, path: str) -> str:
        return f"/repos/{self.repository}{path}"

    async def _request(
        self,
        method: str,
        url: str,
        query: Mapping[str, str | int] | None = None,
        body: Mapping[str, object] | None = None,
    ) -> httpx.Response:
        with sorted_errors():
            answer = await self.client.arequest(
                method, url, params=query or None, json=body or None, headers=HEADERS
            )
        return answer.raw_response


def _parse(model: type[R], response: httpx.Response) -> R:
    with sorted_errors():
        return model.model_validate_json(response.content or b"{}")
