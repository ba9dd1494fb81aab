"""The `[[command]]` and `[[check]]` tables of waveport.toml."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator, Field, ValidationError, field_validator

from waveport.config import CONFIG_FILE, ConfigError, config_error
from waveport.runner.fields import (
    DEFAULT_NOISE,
    EntryName,
    Identifier,
    Noise,
    Rounds,
    Seconds,
    Table,
    Word,
)
from waveport.runner.kernels.table import Check
from waveport.runner.result import MAX_ENTRIES

DEFAULT_TIMEOUT_SECONDS = 1800


def _inside_project(path: str) -> str:
    parsed = PurePosixPath(path)
    if parsed.is_absolute() or ".." in parsed.parts or not parsed.parts:
        raise ValueError("should be a file below the folder of waveport.toml")
    return path


ReportPath = Annotated[Word, AfterValidator(_inside_project)]


class Command(Table):
    """One of the project's own test or benchmark programs."""

    name: EntryName
    run: Annotated[list[Word], Field(min_length=1)]
    junit: ReportPath | None = None
    benchmark_json: ReportPath | None = None
    timeout: Seconds = DEFAULT_TIMEOUT_SECONDS
    needs_gpu: bool = False
    env: dict[Identifier, Word] = {}
    pass_env: list[Identifier] = []
    noise: Noise = DEFAULT_NOISE
    rounds: Rounds = 8

    @field_validator("run", mode="before")
    @classmethod
    def _not_a_shell_line(cls, value: object) -> object:
        if isinstance(value, str):
            raise ValueError('should be a list, such as ["sh", "-c", "make && ./test"]')
        return value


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
