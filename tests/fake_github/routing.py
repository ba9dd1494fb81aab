"""Requests, responses, and the table of routes."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import unquote, urlencode

ROUTES = []
LONGEST_BODY = 65_536
PARAMETER_PATTERNS = {"path": ".*", "ref": ".+", "base": ".+", "head": ".+"}


@dataclass
class Response:
    body: object = None
    """Bytes are sent as they are, anything else as JSON."""
    status: int = 200
    headers: dict = field(default_factory=dict)


class ApiError(Exception):
    def __init__(self, status, message, errors=None, headers=None):
        super().__init__(message)
        body = {"message": message, "status": str(status)} | ({"errors": errors} if errors else {})
        self.response = Response(body, status, headers or {})


def require(condition, reason):
    if not condition:
        raise ApiError(422, "Unprocessable Entity", [reason])


def found(thing):
    if thing is None:
        raise ApiError(404, "Not Found")
    return thing


def by_id(records, wanted):
    return found(next((record for record in records if str(record.id) == str(wanted)), None))


def checked_body(text):
    require(isinstance(text, str) and text.strip(), "Body cannot be blank")
    require(len(text) <= LONGEST_BODY, f"Body is too long (maximum is {LONGEST_BODY} characters)")
    return text


@dataclass
class Request:
    github: object
    method: str
    path: str
    query: dict
    headers: object
    content: bytes
    parameters: dict = field(default_factory=dict)
    token: object = None

    @property
    def body(self):
        try:
            return json.loads(self.content or "{}")
        except ValueError:
            raise ApiError(400, "Problems parsing JSON") from None

    @property
    def wants_raw(self):
        return ".raw" in self.headers.get("Accept", "")

    @property
    def repository(self):
        name = f"{self.parameters['owner']}/{self.parameters['repo']}"
        return found(self.github.repository_named(name, self.token))

    @property
    def pull_request(self):
        number = self.parameters.get("pull_number") or self.parameters["issue_number"]
        return found(self.repository.pull_requests.get(int(number)))

    def page(self, items, render, key=None):
        """One page of a list, bare or under `key`, with the links to the others."""
        size = min(int(self.query.get("per_page", 30)), 100)
        number = int(self.query.get("page", 1))
        last = max(1, -(-len(items) // size))
        links = {"prev": number - 1, "first": 1} if number > 1 else {}
        links |= {"next": number + 1, "last": last} if number < last else {}
        link = ", ".join(
            f'<{self.github.url}{self.path}?{urlencode(self.query | {"page": page})}>; rel="{name}"'
            for name, page in links.items()
        )
        shown = [render(item) for item in items[(number - 1) * size : number * size]]
        body = {"total_count": len(items), key: shown} if key else shown
        return Response(body, headers={"Link": link} if link else {})


@dataclass(frozen=True)
class Route:
    operation: str
    method: str
    template: str
    needs: str
    """ "nothing", "jwt" for the App itself, or a token's permission, such as "checks:write"."""
    serve: Callable

    @cached_property
    def _pattern(self):
        template = self.template.replace(".", r"\.")
        return re.compile(re.sub(r"\{(\w+)\}", _parameter_pattern, template))

    def match(self, method, path):
        match = self._pattern.fullmatch(path) if method == self.method else None
        return match and {name: unquote(value) for name, value in match.groupdict().items()}


def _parameter_pattern(match):
    name = match[1]
    return f"(?P<{name}>{'[0-9]+' if 'number' in name else PARAMETER_PATTERNS.get(name, '[^/]+')})"


def route(operation, method, template, needs):
    """Serve an operation, under the name and path that GitHub's OpenAPI description gives it."""

    def register(serve):
        ROUTES.append(Route(operation, method, template, needs, serve))
        return serve

    return register
