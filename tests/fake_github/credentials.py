"""Apps, their JSON Web Tokens, and the installation tokens that those buy."""

import functools
import secrets
import time
from dataclasses import dataclass, field

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.fake_github.routing import ApiError

LEVELS = ["none", "read", "write"]
LONGEST_JWT_SECONDS = 600
TOKEN_SECONDS = 3600


@functools.cache
def _key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def _usual_permissions():
    writes = dict.fromkeys(["actions", "checks", "contents", "pull_requests"], "write")
    return {"metadata": "read", "issues": "read", "merge_queues": "read"} | writes


def _usual_events():
    on_pulls = ["issue_comment", "pull_request", "pull_request_review_comment"]
    return [*on_pulls, "merge_group", "workflow_run"]


def allows(permissions, needed):
    name, level = needed.split(":")
    return LEVELS.index(permissions.get(name, "none")) >= LEVELS.index(level)


@dataclass(eq=False)
class App:
    id: int
    slug: str
    permissions: dict = field(default_factory=_usual_permissions)
    webhook_secret: str = field(default_factory=secrets.token_hex)
    events: list = field(default_factory=_usual_events)
    webhook_url: str | None = None
    manifests: dict = field(default_factory=dict)
    """Those that await their conversion, by code."""

    @property
    def login(self):
        return f"{self.slug}[bot]"

    @property
    def private_key(self):
        return (
            _key()
            .private_bytes(
                serialization.Encoding.PEM,
                serialization.PrivateFormat.TraditionalOpenSSL,
                serialization.NoEncryption(),
            )
            .decode()
        )

    def verify_jwt(self, authorization):
        scheme, _, encoded = authorization.partition(" ")
        try:
            claims = jwt.decode(
                encoded, _key().public_key(), ["RS256"], options={"require": ["exp", "iat", "iss"]}
            )
        except jwt.InvalidTokenError as error:
            raise ApiError(401, f"A JSON web token could not be decoded: {error}") from None
        if scheme.lower() != "bearer" or str(claims["iss"]) != str(self.id):
            raise ApiError(401, "Bad credentials")
        if claims["exp"] > time.time() + LONGEST_JWT_SECONDS:
            raise ApiError(401, "'Expiration time' claim ('exp') is too far in the future")


@dataclass(eq=False)
class Token:
    app: App
    permissions: dict
    repositories: list | None = None
    """None stands for all of the installation's."""
    installation: int | None = None
    secret: str = field(default_factory=lambda: f"ghs_{secrets.token_urlsafe(90)}")
    expires: float = field(default_factory=lambda: time.time() + TOKEN_SECONDS)

    def demand(self, needed):
        if not (allows(self.permissions, needed) and allows(self.app.permissions, needed)):
            headers = {"X-Accepted-GitHub-Permissions": needed.replace(":", "=")}
            raise ApiError(403, "Resource not accessible by integration", headers=headers)


def find_token(tokens, authorization):
    scheme, _, secret = authorization.partition(" ")
    token = tokens.get(secret) if scheme.lower() in ("bearer", "token") else None
    if token is None or token.expires < time.time():
        raise ApiError(401, "Bad credentials" if authorization else "Requires authentication")
    return token
