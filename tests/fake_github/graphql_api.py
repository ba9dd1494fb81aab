"""GraphQL, executed against schema.graphql. A field is a dictionary's value, or its function."""

import functools
from pathlib import Path

import graphql

from tests.fake_github import published_schemas
from tests.fake_github.credentials import allows
from tests.fake_github.routing import ApiError, route

LONGEST_TEXT_BYTES = 512_000
BINARY_PROBE_BYTES = 8000
LARGEST_PAGE = 100


class RefusalError(Exception):
    """An error with one of GitHub's `type` codes."""

    def __init__(self, kind, message):
        super().__init__(message)
        self.kind = kind


@functools.cache
def schema():
    return graphql.build_schema(Path(__file__).with_name("schema.graphql").read_text())


@functools.cache
def _checked(query):
    """The parsed query, and what is wrong with it."""
    try:
        document = graphql.parse(query)
    except graphql.GraphQLError as error:
        return None, [error.message]
    if published_schemas.installed() and (
        errors := graphql.validate(published_schemas.graphql_schema(), document)
    ):
        return None, [error.message for error in errors]
    errors = graphql.validate(schema(), document)
    return document, [f"Not in the fake's schema: {error.message}" for error in errors]


@route("graphql", "POST", "/graphql", "metadata:read")
def serve(request):
    document, faults = _checked(request.body["query"])
    if faults:
        request.github.violations.extend(f"graphql: {fault}" for fault in faults)
        return {"errors": [{"message": fault} for fault in faults]}
    variables = request.body.get("variables")
    result = graphql.execute_sync(schema(), document, _root(request), variable_values=variables)
    errors = [_error(request, error) for error in result.errors or ()]
    return {"data": result.data} | ({"errors": errors} if errors else {})


def _error(request, error):
    cause = error.original_error
    if isinstance(cause, RefusalError):
        return error.formatted | {"type": cause.kind}
    if isinstance(cause, ApiError):
        return error.formatted | {"type": "FORBIDDEN"}
    request.github.violations.append(f"graphql: {error.message}")
    return error.formatted


def _found(thing, what):
    if thing is None:
        raise RefusalError("NOT_FOUND", f"Could not resolve to {what}.")
    return thing


def _root(request):
    github, token = request.github, request.token

    def repository(_, owner, name):
        repo = github.repository_named(f"{owner}/{name}", token)
        return _repository(_found(repo, f"a Repository with the name '{owner}/{name}'"), token)

    def find_thread(node_id):
        token.demand("pull_requests:read")
        threads = {
            f"PRRT_{thread.id}": thread
            for name, repo in github.repositories.items()
            if github.repository_named(name, token)
            for pr in repo.pull_requests.values()
            for thread in pr.threads
        }
        return _found(threads.get(node_id), f"a node with the global id of '{node_id}'")

    def set_resolver(login, _, input):
        token.demand("pull_requests:write")
        token.demand("contents:write")
        thread = find_thread(input["threadId"])
        thread.resolved_by = login and (thread.resolved_by or login)
        return {"thread": _thread(thread, token)} | input

    return {
        "repository": repository,
        "node": lambda _, id: _thread(find_thread(id), token),
        "resolveReviewThread": functools.partial(set_resolver, token.app.login),
        "unresolveReviewThread": functools.partial(set_resolver, None),
    }


def _repository(repo, token):
    def git_object(_, expression=None, oid=None):
        token.demand("contents:read")
        if expression:
            revision, _, path = expression.partition(":")
            oid = repo.git.resolve(revision)
            if oid and path:
                entry = repo.git.entries(oid).get(path)
                oid = entry and entry.sha
        stored = repo.git.read(oid) if oid and oid.isalnum() else None
        return stored and _git_object(*stored)

    def pull_request(_, number):
        token.demand("pull_requests:read")
        pr = _found(repo.pull_requests.get(number), f"a PullRequest with the number of {number}")
        return {
            "id": f"PR_{pr.id}",
            "number": number,
            "headRefOid": pr.head_sha,
            "reviewThreads": _connection(pr.threads, lambda thread: _thread(thread, token)),
        }

    return {
        "defaultBranchRef": {
            "name": repo.default_branch,
            "target": functools.partial(git_object, oid=repo.tip()),
        },
        "object": git_object,
        "pullRequest": pull_request,
    }


def _git_object(sha, kind, content):
    binary = b"\0" in content[:BINARY_PROBE_BYTES]
    return {
        "__typename": kind.title(),
        "oid": sha,
        "byteSize": len(content),
        "isBinary": binary,
        "isTruncated": len(content) > LONGEST_TEXT_BYTES,
        "text": None if binary else content[:LONGEST_TEXT_BYTES].decode(errors="replace"),
    }


def _thread(thread, token):
    def comment(comment):
        # Unlike REST, GraphQL gives a bot's login without its suffix.
        login = comment.author.removesuffix("[bot]")
        return {
            "id": f"PRRC_{comment.id}",
            "fullDatabaseId": str(comment.id),
            "body": comment.body,
            "author": {"__typename": "User" if login == comment.author else "Bot", "login": login},
            "viewerDidAuthor": comment.author == token.app.login,
        }

    return {
        "__typename": "PullRequestReviewThread",
        "id": f"PRRT_{thread.id}",
        "path": thread.path,
        "line": thread.line,
        "startLine": thread.start_line,
        "originalLine": thread.original_line,
        "isOutdated": thread.outdated,
        "isResolved": thread.resolved,
        # This field's type is User, and a bot seen as a User keeps its suffix.
        "resolvedBy": thread.resolved_by and {"login": thread.resolved_by},
        "viewerCanResolve": not thread.resolved and allows(token.permissions, "contents:write"),
        "comments": _connection(thread.comments, comment),
    }


def _connection(items, render):
    def page(_, first=None, last=None, after=None):
        if (first is None) == (last is None):
            raise RefusalError("MISSING_PAGINATION_BOUNDARIES", "Provide `first` or `last`.")
        if (first or last or 0) > LARGEST_PAGE:
            raise RefusalError("EXCESSIVE_PAGINATION", "A page holds at most 100 records.")
        start = int(after or 0)
        if first is None:
            start, stop = max(start, len(items) - last), len(items)
        else:
            stop = min(start + first, len(items))
        return {
            "nodes": [render(item) for item in items[start:stop]],
            "pageInfo": {"hasNextPage": stop < len(items), "endCursor": stop if stop else None},
            "totalCount": len(items),
        }

    return page
