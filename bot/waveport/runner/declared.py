"""The `[[command]]` and `[[check]]` tables of waveport.toml."""

import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, field_validator

from waveport.config import CONFIG_FILE, ConfigError, config_error
from waveport.runner.result import MAX_ENTRIES

DEFAULT_TIMEOUT_SECONDS = 1800
MAX_TIMEOUT_SECONDS = 24 * 3600


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("should not hold a NUL character")
    return text


def _one_line(name: str) -> str:
    if any(unicodedata.category(letter) == "Cc" for letter in name):
        raise ValueError("should be one line, with no control character")
    return name


def _inside_project(path: str) -> str:
    parsed = PurePosixPath(path)
    if parsed.is_absolute() or ".." in parsed.parts or not parsed.parts:
        raise ValueError("should be a file below the folder of waveport.toml")
    return path


Word = Annotated[str, AfterValidator(_without_nul)]
EntryName = Annotated[str, Field(min_length=1, max_length=100), AfterValidator(_one_line)]
ReportPath = Annotated[Word, AfterValidator(_inside_project)]
VariableName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class Command(BaseModel):
    """One of the project's own test or benchmark programs."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    name: EntryName
    run: Annotated[list[Word], Field(min_length=1)]
    junit: ReportPath | None = None
    benchmark_json: ReportPath | None = None
    timeout: Annotated[float, Field(gt=0, le=MAX_TIMEOUT_SECONDS)] = DEFAULT_TIMEOUT_SECONDS
    needs_gpu: bool = False
    env: dict[VariableName, Word] = {}
    pass_env: list[VariableName] = []

    @field_validator("run", mode="before")
    @classmethod
    def _not_a_shell_line(cls, value: object) -> object:
        if isinstance(value, str):
            raise ValueError('should be a list, such as ["sh", "-c", "make && ./test"]')
        return value


class Check(BaseModel):
    """One kernel, compared with a reference."""

    model_config = ConfigDict(frozen=True, extra="ignore", strict=True)

    name: EntryName


def declare(
    commands: Sequence[Mapping[str, Any]], checks: Sequence[Mapping[str, Any]]
) -> list[Command | Check]:
    """Raises `ConfigError`, which names the key."""
    if len(commands) + len(checks) > MAX_ENTRIES:
        raise ConfigError(f"{CONFIG_FILE}: more than {MAX_ENTRIES} commands and checks")
    entries: dict[str, Command | Check] = {}
    for key, model, tables in (("command", Command, commands), ("check", Check, checks)):
        for index, table in enumerate(tables):
            try:
                entry = model.model_validate(dict(table))
            except ValidationError as error:
                raise config_error(error, under=(key, index)) from None
            if entry.name in entries:
                raise ConfigError(f"{CONFIG_FILE}: {key}[{index}].name: {entry.name!r} is taken")
            entries[entry.name] = entry
    return list(entries.values())
