"""The server's settings, from WAVEPORT_* environment variables."""

from pathlib import Path
from typing import Annotated

from pydantic import (
    AnyHttpUrl,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from waveport.github.auth import API_URL, can_sign

_PREFIX = "WAVEPORT_"


class SettingsError(ValueError):
    """The message names each wrong variable, and never shows a value."""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True)

    app_id: Annotated[int, Field(gt=0)]
    private_key_file: Path | None = None
    private_key: SecretStr = Field(SecretStr(""), validate_default=True)
    webhook_secret: Annotated[SecretStr, Field(min_length=1)]
    github_api_url: AnyHttpUrl = AnyHttpUrl(API_URL)
    database_url: str = "sqlite:///waveport.sqlite"
    run_start_seconds: Annotated[float | None, Field(gt=0, allow_inf_nan=False)] = None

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

    @field_validator("database_url")
    @classmethod
    def _known_database(cls, url: str) -> str:
        on_disk = url.startswith("sqlite:///") and url not in ("sqlite:///", "sqlite:///:memory:")
        if not on_disk and not url.startswith("postgres"):
            raise ValueError("should be sqlite:///FILE or postgresql://…")
        return url


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            reason = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
            reason = "is not set" if problem["type"] == "missing" else reason
            problems.append(f"{_PREFIX}{str(problem['loc'][0]).upper()} {reason}")
        raise SettingsError("; ".join(problems)) from None
