"""What every API call passes through: the log, faults, credentials and the schemas."""

import re
import time
import traceback
from collections import defaultdict
from dataclasses import dataclass, field
from urllib.parse import urlencode

from tests.fake_github import graphql_api, published_schemas
from tests.fake_github.credentials import find_token
from tests.fake_github.routes import (
    actions,
    apps,
    checks,
    comments,
    contents,
    git_data,
    pulls,
    reactions,
    reviews,
)
from tests.fake_github.routing import ROUTES, ApiError, Response

# Importing a module registers its routes.
__all__ = [
    "actions",
    "apps",
    "checks",
    "comments",
    "contents",
    "git_data",
    "graphql_api",
    "pulls",
    "reactions",
    "reviews",
]

API_VERSIONS = ("2022-11-28", "2026-03-10")
HOURLY_CALLS = 5000


@dataclass
class Call:
    operation: str
    method: str
    path: str
    query: dict
    body: object = None
    status: int | None = None
    took_effect: bool = False
    at: float = field(default_factory=time.monotonic, repr=False)

    @property
    def is_write(self):
        if self.operation == "graphql":
            return self.body["query"].lstrip().startswith("mutation")
        return self.method != "GET" and not self.operation.startswith("apps/")


@dataclass
class Fault:
    operation: str
    error: ApiError
    after_write: bool
    times: int


class Gateway:
    def __init__(self, github):
        self.github = github
        self.calls = []
        self.faults = []
        self.failing_share, self.chance = 0, None
        self.exhausted_until = {}
        self.callbacks = []
        self.violations = []

    def demand_known(self, operation):
        assert operation in {route.operation for route in ROUTES}, f"No route is {operation}"

    def serve(self, request):
        route = self._route(request)
        if route is None:
            self.violations.append(f"The fake has no route for {request.method} {request.path}")
            return ApiError(404, "Not Found").response
        call = Call(route.operation, request.method, request.path, request.query)
        try:
            call.body = request.body
            self._run_callback(route)
            with self.github.lock:
                response = self._answer(route, request, call)
        except ApiError as error:
            response = error.response
        except Exception:
            self.violations.append(f"The fake crashed on {call}:\n{traceback.format_exc()}")
            response = ApiError(500, "Server Error").response
        call.status = response.status
        self.calls.append(call)
        response.headers = self._rate_headers() | response.headers
        return response

    def _route(self, request):
        path = re.sub(r"^/api(/v3|(?=/graphql$))", "", request.path)
        # The longest first, as a `{ref}` would swallow the "/check-runs" after it.
        for route in sorted(ROUTES, key=lambda route: -len(route.template)):
            if (parameters := route.match(request.method, path)) is not None:
                request.parameters = parameters
                return route
        return None

    def _run_callback(self, route):
        with self.github.lock:
            due = next((each for each in self.callbacks if each[0] == route.operation), None)
            if due is None:
                return
            self.callbacks.remove(due)
        due[1]()

    def _answer(self, route, request, call):
        self._admit(route, request)
        if moved := self._redirect(request):
            return moved
        described = published_schemas.installed() and route.operation != "graphql"
        if described and (
            faults := list(published_schemas.request_faults(route, request.query, request.body))
        ):
            self.violations += [f"{route.operation}: {fault}" for fault in faults]
            raise ApiError(422, "Invalid request.", faults)
        fault = self._take_fault(route)
        if fault and not fault.after_write:
            raise fault.error
        answer = route.serve(request)
        call.took_effect = call.is_write
        if fault:
            raise fault.error
        response = answer if isinstance(answer, Response) else Response(answer)
        if described:
            faults = published_schemas.response_faults(route, response.status, response.body)
            self.violations += [f"The fake's {route.operation}: {fault}" for fault in set(faults)]
        return response

    def _redirect(self, request):
        """A renamed repository's old name leads to the new one, and a write keeps its method."""
        name = "{owner}/{repo}".format_map(defaultdict(str, request.parameters))
        renamed = self.github.former_names.get(name.lower())
        if renamed is None or name.lower() in self.github.repositories:
            return None
        path = request.path.replace(f"/repos/{name}", f"/repos/{renamed.full_name}", 1)
        location = f"{self.github.url}{path}?{urlencode(request.query)}".rstrip("?")
        status = 301 if request.method == "GET" else 307
        return Response({"message": "Moved Permanently"}, status, {"Location": location})

    def _admit(self, route, request):
        if not request.headers.get("User-Agent"):
            raise ApiError(403, "Please make sure your request has a User-Agent header")
        if request.headers.get("X-GitHub-Api-Version", API_VERSIONS[0]) not in API_VERSIONS:
            raise ApiError(400, "The API version is not supported")
        authorization = request.headers.get("Authorization", "")
        if route.needs == "jwt":
            self.github.app.verify_jwt(authorization)
        elif route.needs != "nothing":
            request.token = find_token(self.github.tokens, authorization)
            if request.token.installation in self.github.uninstalled:
                raise ApiError(401, "Bad credentials")
            if (reset := self.exhausted_until.get(request.token.installation, 0)) > time.time():
                spent = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(reset)}
                raise ApiError(403, "API rate limit exceeded for installation", headers=spent)
            request.token.demand(route.needs)

    def _take_fault(self, route):
        for fault in self.faults:
            if fault.operation == route.operation and fault.times > 0:
                fault.times -= 1
                return fault
        if self.failing_share and self.chance.random() < self.failing_share:
            error = ApiError(502, "Server Error")
            return Fault(route.operation, error, after_write=self.chance.random() < 0.5, times=0)
        return None

    def _rate_headers(self):
        return {
            "x-ratelimit-limit": str(HOURLY_CALLS),
            "x-ratelimit-remaining": str(max(1, HOURLY_CALLS - len(self.calls))),
            "x-ratelimit-reset": str(int(time.time()) + 3600),
        }
