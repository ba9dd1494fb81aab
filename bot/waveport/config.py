"""waveport.toml: read, checked, and turned into a policy."""

import re
import tomllib
from collections.abc import Collection
from difflib import get_close_matches
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from waveport.findings import Severity
from waveport.policy import Policy
from waveport.vendors.targets import TARGETS

CONFIG_FILE = "waveport.toml"

Repository = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+/\.*[A-Za-z0-9_-][A-Za-z0-9_.-]*$")]
MacroName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
Glob = Annotated[str, Field(min_length=1)]
SeverityName = Literal["critical", "high", "medium", "note"]


class ConfigError(ValueError):
    """The message names the file and the key. It is plain text that may quote the file."""


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class RunnerConfig(_Table):
    workflow: str = Field("waveport-run.yml", pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.-]*\.ya?ml$")
    repository: Repository | None = None
    backend: Literal["hip", "cuda", "emulator"] = "hip"
    paths: list[Glob] = []
    accept: list[Repository] = []
    timeout: int = Field(120, ge=1, le=24 * 60)  # minutes, from dispatch to result
    label: str | None = Field(None, min_length=1)  # a pull request without it starts no run


class SkipConfig(_Table):
    """Pull requests that get no review and no run."""

    labels: list[str] = []
    authors: list[str] = []
    base_branches: list[str] = []  # globs


class PortConfig(_Table):
    translate: bool = True  # off where the build translates
    style: Literal["hip-files", "single-source"] = "hip-files"


class BuildConfig(_Table):
    enabled: bool = True
    compile_commands: str | None = None  # by default it is looked for
    include: list[str] = []
    flags: list[str] = []
    timeout: int = Field(1800, ge=1, le=24 * 3600)  # seconds, for the whole step


class Config(_Table):
    targets: list[str] = Field(["gfx942"], min_length=1)
    rocm: str = "7.0"
    exclude: list[Glob] = []
    include: list[Glob] = []
    defines: dict[MacroName, str] = {}
    fail_on: SeverityName | None = None
    rules: dict[str, Literal[SeverityName, "off"]] = {}
    runner: RunnerConfig | None = None
    skip: SkipConfig = SkipConfig()
    port: PortConfig = PortConfig()
    build: BuildConfig = BuildConfig()
    command: list[dict[str, Any]] = []  # the runner validates these two
    check: list[dict[str, Any]] = []

    @field_validator("targets")
    @classmethod
    def _known_targets(cls, names: list[str]) -> list[str]:
        for name in names:
            if name not in TARGETS:
                raise ValueError(f"{name!r} is not one of {', '.join(TARGETS)}")
        return list(dict.fromkeys(names))

    @field_validator("rocm", mode="before")
    @classmethod
    def _release(cls, value: object) -> object:
        if not isinstance(value, str) or not re.fullmatch(r"[0-9]{1,2}(\.[0-9]{1,2}){0,2}", value):
            raise ValueError('should be a release in quotes, such as "7.0"')
        return value

    @field_validator("defines", mode="before")
    @classmethod
    def _numbers_as_text(cls, table: object) -> object:
        if not isinstance(table, dict):
            return table
        return {name: str(int(v)) if isinstance(v, int) else v for name, v in table.items()}

    @property
    def policy(self) -> Policy:
        major, minor, *_ = map(int, f"{self.rocm}.0".split("."))
        return Policy(
            targets=tuple(TARGETS[name] for name in self.targets),
            rocm=(major, minor),
            defines=self.defines,
            severities={
                rule: None if level == "off" else Severity(level)
                for rule, level in self.rules.items()
            },
            exclude=tuple(self.exclude),
            include=tuple(self.include),
            runner_paths=tuple(self.runner.paths if self.runner else ()),
            fail_on=Severity(self.fail_on) if self.fail_on else None,
            compile_commands=self.build.compile_commands,
            include_folders=tuple(self.build.include),
            flags=tuple(self.build.flags),
        )


def parse_config(content: bytes, rule_ids: Collection[str] | None = None) -> Config:
    """With `rule_ids`, a `rules` key outside them is an error too."""
    try:
        config = Config.model_validate(tomllib.loads(content.decode("utf-8-sig")))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"{CONFIG_FILE}: line {line} is not UTF-8, as TOML requires") from None
    except ValidationError as error:
        raise config_error(error) from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{CONFIG_FILE}: not valid TOML: {error}") from None
    for rule in config.rules:
        if rule_ids is not None and rule not in rule_ids:
            raise ConfigError(
                f"{CONFIG_FILE}: rules.{rule}: unknown rule{_nearest(rule, rule_ids)}"
            )
    return config


def config_error(error: ValidationError, under: tuple[str | int, ...] = ()) -> ConfigError:
    """Names each wrong key. `under` is where the validated table stands, as ("check", 0)."""
    problems = []
    for problem in error.errors()[:5]:
        place = (*under, *(part for part in problem["loc"] if part != "[key]"))
        key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place)
        reason = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if problem["type"] == "extra_forbidden":
            siblings = {"": Config.model_fields, ".runner": RunnerConfig.model_fields}
            siblings |= {".port": PortConfig.model_fields, ".build": BuildConfig.model_fields}
            siblings |= {".skip": SkipConfig.model_fields}
            table, _, name = key.rpartition(".")
            reason = "unknown key" + _nearest(name, siblings.get(table, ()))
        elif problem["type"] in ("model_type", "dict_type"):
            reason = "should be a table"
        problems.append(f"{key.removeprefix('.')}: {reason}")
    return ConfigError(f"{CONFIG_FILE}: {'; '.join(problems)}")


def _nearest(word: str, known: Collection[str]) -> str:
    return "".join(f" (did you mean {match}?)" for match in get_close_matches(word, list(known), 1))
