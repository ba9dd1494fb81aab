"""How far the set-up has come. It lies beside the credentials, so that a restart loses nothing."""

import hashlib
import hmac
import secrets
from contextlib import suppress
from functools import partial
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from waveport.server.settings import SiteSettings
from waveport.server.setup.answers import Answers
from waveport.writing import write_whole

_secret = partial(secrets.token_urlsafe, 32)


class Registered(BaseModel):
    slug: str
    html_url: str
    code: str  # a digest of the one with which GitHub handed over its key


class Progress(BaseModel):
    token: str = Field(default_factory=_secret, min_length=32, repr=False)
    # GitHub sees this one, and never the token.
    state: str = Field(default_factory=_secret, min_length=32, repr=False)
    answers: Answers = Answers()
    origin: str = ""  # where the browser reaches the page
    went_to_github: bool = False
    registered: Registered | None = None

    @staticmethod
    def read(site: SiteSettings) -> "Progress":
        """A fresh one if there is none, or if the App that it tells of was taken away."""
        with suppress(OSError, ValidationError):
            stored = Progress.model_validate_json(_file(site).read_bytes())
            if site.is_registered or stored.registered is None:
                return stored
        return Progress()

    def write(self, site: SiteSettings) -> None:
        write_whole(_file(site), self.model_dump_json(indent=2).encode(), mode=0o600)

    def has_token(self, given: str) -> bool:
        return hmac.compare_digest(given.encode(), self.token.encode())

    def has_state(self, given: str) -> bool:
        return hmac.compare_digest(given.encode(), self.state.encode())


def digest(code: str) -> str:
    return hashlib.sha256(code.encode()).hexdigest()


def _file(site: SiteSettings) -> Path:
    return site.credentials_file.with_name(f"{site.credentials_file.name}.setup")
