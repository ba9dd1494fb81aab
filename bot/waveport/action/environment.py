"""What a step is given: the Action's inputs, and the runner's variables and files."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from waveport.github.api import Api
from waveport.github.auth import API_URL, token_session
from waveport.github.errors import ThrottledError, UnavailableError
from waveport.results import Backend

RETRY_SECONDS = (1, 2, 4, 8, 15)
LONGEST_WAIT_SECONDS = 120  # a hosted machine is paid for while it waits

_INPUT = "WAVEPORT_INPUT_"

T = TypeVar("T")


class InputError(ValueError):
    """The workflow uses the Action wrongly. The message never shows a value."""


class Environment(BaseSettings):
    model_config = SettingsConfigDict(env_ignore_empty=True)

    mode: Annotated[Literal["review", "report"], Field(alias=f"{_INPUT}MODE")]
    token: Annotated[SecretStr, Field(alias=f"{_INPUT}TOKEN")]
    login: Annotated[str, Field(alias=f"{_INPUT}LOGIN")] = "github-actions[bot]"
    runner: Annotated[Literal["none", "configured", Backend], Field(alias=f"{_INPUT}RUNNER")] = (
        "none"
    )
    sarif: Annotated[Path | None, Field(alias=f"{_INPUT}SARIF")] = None
    ticket: Annotated[str, Field(alias=f"{_INPUT}TICKET")] = ""
    outcome: Annotated[str, Field(alias=f"{_INPUT}OUTCOME")] = ""
    waveport_work: Path

    github_event_name: str
    github_event_path: Path
    github_repository: str
    github_output: Path
    github_step_summary: Path
    github_api_url: str = API_URL
    github_server_url: str = "https://github.com"
    github_run_id: int = 0
    github_run_attempt: int = 1
    github_triggering_actor: str = ""

    @property
    def follows_a_fork(self) -> bool:
        """A fork's own workflow run can only read, so the one that follows it writes."""
        return self.github_event_name == "workflow_run"

    @property
    def run_url(self) -> str:
        return (
            f"{self.github_server_url}/{self.github_repository}/actions/runs/{self.github_run_id}"
        )

    async def with_github(self, work: Callable[[Api], Awaitable[T]]) -> T:
        """Does `work`, which must be safe to repeat, again while GitHub is unavailable."""
        token, repository = self.token.get_secret_value(), self.github_repository
        session = token_session(token, repository, login=self.login, api_url=self.github_api_url)
        async with session as api:
            for pause in RETRY_SECONDS:
                try:
                    return await work(api)
                except UnavailableError as error:
                    seconds = max(pause, error.seconds if isinstance(error, ThrottledError) else 0)
                    if seconds > LONGEST_WAIT_SECONDS or error.status == 401:
                        raise
                await asyncio.sleep(seconds)
            return await work(api)

    def set_outputs(self, outputs: Mapping[str, object]) -> None:
        with self.github_output.open("a", encoding="utf-8") as file:
            for name, value in outputs.items():
                if "\n" in str(value):
                    end = secrets.token_hex()
                    file.write(f"{name}<<{end}\n{value}\n{end}\n")
                else:
                    file.write(f"{name}={value}\n")

    def add_to_summary(self, markdown: str) -> None:
        with self.github_step_summary.open("a", encoding="utf-8") as file:
            file.write(f"{markdown}\n\n")


def read_environment() -> Environment:
    try:
        return Environment()
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0]).upper()
        if name.startswith(_INPUT):
            name = f"The input '{name.removeprefix(_INPUT).lower()}'"
        reason = "is not set" if problem["type"] == "missing" else problem["msg"]
        raise InputError(f"{name} {reason.removeprefix('Input ')}.") from None
