"""The `[[command]]` and `[[check]]` tables of waveport.toml."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator, Field, ValidationError, field_validator

from waveport.checks.fields import (
    DEFAULT_NOISE,
    EntryName,
    Identifier,
    Noise,
    Rounds,
    Seconds,
    Table,
    Word,
)
from waveport.checks.table import Check
from waveport.config import CONFIG_FILE, ConfigError, config_error
from waveport.results import MAX_ENTRIES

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
    emulate: bool = False  # where there is no GPU, it runs as under `waveport emulate`
    races: bool = True  # whether the emulator looks for them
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


@dataclass(frozen=True)
class Invalid:
    """A table that cannot be run. The others still can."""

    name: str
    kind: str
    fault: str  # names the file and the key


Declared = Command | Check | Invalid


def declare(
    commands: Sequence[Mapping[str, Any]], checks: Sequence[Mapping[str, Any]]
) -> list[Declared]:
    """Raises `ConfigError` if there are too many tables, or only invalid ones."""
    if len(commands) + len(checks) > MAX_ENTRIES:
        raise ConfigError(f"{CONFIG_FILE}: more than {MAX_ENTRIES} commands and checks")
    entries: list[Declared] = []
    for key, model, tables in (("command", Command, commands), ("check", Check, checks)):
        for index, table in enumerate(tables):
            name, place = table.get("name"), f"{key}[{index}]"
            taken = any(entry.name == name for entry in entries)
            try:
                entry = model.model_validate(dict(table))
            except ValidationError as error:
                shown = name if isinstance(name, str) and name and not taken else place
                entries.append(Invalid(shown, key, str(config_error(error, under=(key, index)))))
            else:
                clash = Invalid(place, key, f"{CONFIG_FILE}: {place}.name: {name!r} is taken")
                entries.append(clash if taken else entry)
    require_a_valid_one(entries)
    return entries


def require_a_valid_one(entries: Sequence[Declared]) -> None:
    invalid = [entry for entry in entries if isinstance(entry, Invalid)]
    if invalid and len(invalid) == len(entries):
        raise ConfigError(invalid[0].fault)
