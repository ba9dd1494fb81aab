import socket

import graphql
import pytest

from tests.fake_github import graphql_api, published_schemas
from tests.fake_github.routing import ROUTES


@pytest.mark.parametrize(("after_write", "written"), [(False, 1), (True, 2)])
def test_a_call_fails_once_before_or_after_its_write(github, pr, api, after_write, written):
    github.fail("issues/create-comment", after_write=after_write)
    for _ in range(2):
        api.post("issues/1/comments", json={"body": "x"})
    assert [call.status for call in github.writes] == [502, 201]
    assert len(pr.comments) == written


def test_a_push_can_land_just_before_a_call(github, pr, api):
    github.before("pulls/list-files", lambda: pr.push({"late.cu": "int x;\n"}))
    assert len(api.get("pulls/1/files").json()) == 2
    github.flush()
    assert github.deliveries[-1].action == "synchronize"


def test_a_request_that_was_cut_off_is_dropped(github, api):
    with socket.create_connection((api.base_url.host, api.base_url.port)) as client:
        client.sendall(b"POST /graphql HTTP/1.1\r\nContent-Length: 9\r\n\r\n")
        client.shutdown(socket.SHUT_WR)
        assert client.recv(1) == b""
    assert github.calls == []


def test_an_unknown_route_is_a_violation(github, pr, api):
    assert api.get("pull/1").status_code == 404
    assert "no route for GET /repos/acme/kernels/pull/1" in github.violations.pop()


@pytest.mark.skipif(
    not published_schemas.installed(), reason="GitHub's schemas are absent: run .ci/install-schemas"
)
def test_the_fake_and_its_callers_are_held_to_the_published_schemas(github, pr, api):
    for route in ROUTES:
        if route.operation != "graphql":
            assert published_schemas.operation(route)["operationId"] == route.operation
    theirs = published_schemas.graphql_schema()
    assert graphql.find_breaking_changes(graphql_api.schema(), theirs) == []

    api.post("issues/1/comments", json={"body": 7})
    api.post("pulls/1/reviews", json={"comments": [{"path": "k.cu", "body": "x", "lnie": 10}]})
    api.get("pulls/1/files", params={"perpage": 100})
    api.post(f"{github.url}/graphql", json={"query": "{ veiwer { login } }"})
    expected = ["$.body breaks type", "unknown key $.comments[].lnie", "perpage", "veiwer"]
    for words, violation in zip(expected, github.violations, strict=True):
        assert words in violation
    assert (pr.comments, pr.reviews) == ([], [])
    github.violations.clear()
