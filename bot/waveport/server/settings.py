"""The server's settings, from WAVEPORT_* environment variables."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AnyHttpUrl,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from waveport.github.addresses import api_url, web_url
from waveport.github.auth import API_URL, can_sign
from waveport.server.credentials import StoredCredentials

OWNER_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}"

_PREFIX = "WAVEPORT_"
_CREDENTIALS = ("APP_ID", "PRIVATE_KEY", "PRIVATE_KEY_FILE", "WEBHOOK_SECRET")


class SettingsError(ValueError):
    """The message names each wrong variable, and never shows a value."""


class SiteSettings(BaseSettings):
    """The settings that hold before there is an App."""

    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True)

    github_url: AnyHttpUrl | None = None
    github_api_url: AnyHttpUrl = Field(
        default_factory=lambda site: AnyHttpUrl(api_url(str(site.get("github_url") or API_URL)))
    )
    credentials_file: Path = Path("waveport-app.json")
    database_url: str = "sqlite:///waveport.sqlite"
    allowed_owners: Annotated[frozenset[str], NoDecode] = frozenset()

    @property
    def github_home(self) -> str:
        return web_url(str(self.github_url or self.github_api_url))

    @property
    def is_registered(self) -> bool:
        """One credential is enough: the others are then missing, and to be named as such."""
        return _credentials_in_environment() or os.path.lexists(self.credentials_file)

    def serves(self, repository: str) -> bool:
        owner = repository.partition("/")[0].lower()
        return not self.allowed_owners or owner in self.allowed_owners

    @field_validator("allowed_owners", mode="before")
    @classmethod
    def _owner_names(cls, given: object) -> object:
        if not isinstance(given, str):
            return given
        names = given.lower().replace(",", " ").split()
        if not names or not all(re.fullmatch(OWNER_PATTERN, name) for name in names):
            raise ValueError("should be account names with commas between, as in acme,octocat")
        return names

    @field_validator("database_url")
    @classmethod
    def _known_database(cls, url: str) -> str:
        on_disk = url.startswith("sqlite:///") and url not in ("sqlite:///", "sqlite:///:memory:")
        if not on_disk and not url.startswith("postgres"):
            raise ValueError("should be sqlite:///FILE or postgresql://…")
        return url


class Settings(SiteSettings):
    app_id: Annotated[int, Field(gt=0)]
    private_key_file: Path | None = None
    private_key: SecretStr = Field(SecretStr(""), validate_default=True)
    webhook_secret: Annotated[SecretStr, Field(min_length=1)]
    run_start_seconds: Annotated[float | None, Field(gt=0, allow_inf_nan=False)] = None
    takeover_seconds: Annotated[float, Field(ge=3, allow_inf_nan=False)] = 15
    upkeep_seconds: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 300

    @field_validator("private_key")
    @classmethod
    def _usable_key(cls, given: SecretStr, others: ValidationInfo) -> SecretStr:
        key, file = given.get_secret_value(), others.data.get("private_key_file")
        if key and file:
            raise ValueError(f"is set, and so is {_PREFIX}PRIVATE_KEY_FILE; keep one")
        if file:
            try:
                key = file.read_text(encoding="utf-8-sig", errors="replace")
            except OSError as error:
                raise ValueError(f"cannot be read from {file}: {error.strerror}") from None
        if not key:
            raise ValueError(f"is not set, nor is {_PREFIX}PRIVATE_KEY_FILE")
        key = key.replace("\\n", "\n")  # how a key is put on one line of an environment file
        if not can_sign(key):
            raise ValueError("is not an RSA private key in PEM form, as GitHub generates it")
        return SecretStr(key)


def read_site() -> SiteSettings:
    with _named_problems():
        return SiteSettings()


def read_settings() -> Settings:
    """Credentials come from the environment, or else, all of them, from the set-up page's file."""
    stored = {} if _credentials_in_environment() else _stored(read_site())
    with _named_problems():
        return Settings(**stored)


def _credentials_in_environment() -> bool:
    return any(os.environ.get(_PREFIX + name) for name in _CREDENTIALS)


def _stored(site: SiteSettings) -> dict[str, Any]:
    if not site.is_registered:
        return {}
    problem = f"{_PREFIX}CREDENTIALS_FILE {site.credentials_file}"
    try:
        stored = StoredCredentials.model_validate_json(site.credentials_file.read_bytes())
    except OSError as error:
        raise SettingsError(f"{problem} cannot be read: {error.strerror}") from None
    except ValidationError:
        raise SettingsError(f"{problem} is not as the set-up page writes it") from None
    values = stored.model_dump(exclude={"version"})
    if site.model_fields_set & {"github_url", "github_api_url"}:
        del values["github_api_url"]
    return values


@contextmanager
def _named_problems() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            reason = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
            reason = "is not set" if problem["type"] == "missing" else reason
            if problem["type"] != "default_factory_not_called":  # it follows from another
                problems.append(f"{_PREFIX}{str(problem['loc'][0]).upper()} {reason}")
        raise SettingsError("; ".join(problems)) from None
