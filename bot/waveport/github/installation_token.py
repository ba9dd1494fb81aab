"""Giving every call of an installation its token.

githubkit picks the credential by a call's path. A path can hold a branch's name, so one such as
`docs/installation` would get the App's own key, and one with `#` or `%` would raise.
"""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Any

import httpx
from githubkit import GitHubCore
from githubkit.auth import BaseAuthStrategy


@dataclass
class AlwaysItsToken(BaseAuthStrategy):
    installation: BaseAuthStrategy

    def get_auth_flow(self, github: GitHubCore[Any]) -> httpx.Auth:
        return _Flow(self.installation.get_auth_flow(github), github.config.base_url)


@dataclass
class _Flow(httpx.Auth):
    inner: httpx.Auth
    plain_url: httpx.URL

    async def async_auth_flow(
        self, request: httpx.Request
    ) -> AsyncGenerator[httpx.Request, httpx.Response]:
        stand_in = httpx.Request("GET", self.plain_url)
        flow = self.inner.async_auth_flow(stand_in)
        try:
            step = await anext(flow)
            while step is not stand_in:  # a token is being minted
                step = await flow.asend((yield step))
        finally:
            await flow.aclose()
        request.headers["Authorization"] = stand_in.headers["Authorization"]
        yield request
