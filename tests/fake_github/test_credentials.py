import time

import httpx
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from githubkit import AppInstallationAuthStrategy, GitHub


def mint(github, claims=(), key=None, body=None):
    now = int(time.time())
    usual = {"iat": now - 60, "exp": now + 540, "iss": str(github.app.id)}
    signed = jwt.encode(usual | dict(claims), key or github.app.private_key, "RS256")
    url = f"{github.url}/app/installations/{github.installation_id}/access_tokens"
    return httpx.post(url, headers={"Authorization": f"Bearer {signed}"}, json=body)


def test_a_real_client_signs_in_and_reads(github, pr):
    auth = AppInstallationAuthStrategy(
        github.app.id, github.app.private_key, github.installation_id
    )
    with GitHub(auth, base_url=github.url, http_cache=False) as client:
        answer = client.request("GET", "/repos/acme/kernels/pulls/1")
    assert answer.json()["head"]["sha"] == pr.head_sha


@pytest.mark.parametrize(("claim", "seconds"), [("exp", -1), ("exp", 700), ("iat", 120)])
def test_a_jwt_with_a_wrong_time_is_refused(github, claim, seconds):
    assert mint(github, {claim: int(time.time()) + seconds}).status_code == 401


def test_a_jwt_of_another_app_or_key_is_refused(github):
    assert mint(github, {"iss": "9"}).status_code == 401
    assert mint(github, key=rsa.generate_private_key(65537, 2048)).status_code == 401


def test_a_token_does_not_stand_for_a_jwt(github, api):
    assert api.get(f"{github.url}/app").status_code == 401


def test_missing_revoked_and_expired_tokens_are_refused(github, pr, api, client_for):
    assert httpx.get(f"{api.base_url}pulls/1").status_code == 401
    token = github.issue_token(github.app)
    token.expires = time.time() - 1
    assert client_for(token).get("pulls/1").status_code == 401
    assert api.get("pulls/1").status_code == 200
    github.revoke_tokens()
    assert api.get("pulls/1").status_code == 401


def test_a_token_narrows_but_never_widens(github, pr, client_for):
    assert mint(github, body={"permissions": {"issues": "write"}}).status_code == 422

    secret = mint(github, body={"permissions": {"pull_requests": "read"}}).json()["token"]
    reader = client_for(github.tokens[secret])
    assert reader.get("pulls/1").status_code == 200
    assert reader.post("issues/1/comments", json={"body": "x"}).status_code == 403
    assert reader.get("contents/k.cu").status_code == 403


def test_a_token_sees_only_its_repositories(github, pr, client_for):
    github.create_repository(name="acme/other")
    secret = mint(github, body={"repositories": ["other"]}).json()["token"]
    assert client_for(github.tokens[secret]).get("pulls/1").status_code == 404


def test_roles_are_reported_as_permissions(github, pr, api):
    pr.repository.collaborators |= {"lead": "maintain", "sorter": "triage"}
    permissions = [
        api.get(f"collaborators/{login}/permission").json()["permission"]
        for login in ("lead", "sorter", "stranger")
    ]
    assert permissions == ["write", "read", "none"]
