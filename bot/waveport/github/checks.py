"""Our check runs on a commit."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import cast, get_args

from waveport.check_state import CheckState, Stage
from waveport.github.api import Api, Record
from waveport.github.errors import RefusedError

UNWRITTEN = 0  # the id of a check run that GitHub refused to create

_UNFINISHED = ("queued", "in_progress")


@dataclass(frozen=True)
class Origin:
    """Why a check run exists. Kept in its `external_id`: GitHub links none to a fork's pull."""

    number: int  # of the pull request
    event: str  # the id of the event that opened it

    def __str__(self) -> str:
        return f"waveport:1:{self.number}:{self.event}"

    @staticmethod
    def parse(external_id: str | None) -> "Origin | None":
        match = re.fullmatch(r"waveport:1:([0-9]{1,10}):(.*)", external_id or "", re.DOTALL)
        return Origin(int(match[1]), match[2]) if match else None


class _Output(Record):
    title: str | None = None
    summary: str | None = None


class _Numbered(Record):
    id: int


class CheckRun(Record):
    id: int
    name: str
    status: str
    conclusion: str | None = None
    external_id: str | None = None
    output: _Output | None = None
    app: _Numbered | None = None

    @property
    def finished(self) -> bool:
        return self.status == "completed"

    @property
    def stage(self) -> str | None:
        return self.conclusion if self.finished else self.status

    @property
    def origin(self) -> Origin | None:
        return Origin.parse(self.external_id)

    @property
    def summary(self) -> str:
        return (self.output and self.output.summary) or ""

    @property
    def state(self) -> CheckState | None:
        """What it shows, if it has ended in one of our ways."""
        if self.conclusion not in get_args(Stage) or self.output is None:
            return None
        return CheckState(cast(Stage, self.conclusion), self.output.title or "", self.summary)

    def shows(self, state: CheckState) -> bool:
        words = _Output(title=state.title, summary=state.summary)
        return (self.stage, self.output) == (state.stage, words)


async def our_check_runs(api: Api, sha: str) -> list[CheckRun]:
    """Oldest first, for every pull request that has had this head."""
    app_id = api.identity.app_id
    query = {"filter": "all"} | ({"app_id": str(app_id)} if app_id else {})
    runs = await api.pages(CheckRun, f"/commits/{sha}/check-runs", key="check_runs", **query)
    ours = (run for run in runs if not (app_id and run.app) or run.app.id == app_id)
    return sorted((run for run in ours if run.origin), key=lambda run: run.id)


async def update_check(api: Api, check_id: int, state: CheckState) -> None:
    if check_id != UNWRITTEN:
        await api.write(Record, "PATCH", f"/check-runs/{check_id}", **_fields(state))


class Checks:
    """One pull request's checks on one commit. Each write is made only if it changes something.

    A workflow chooses its token's permissions, so there a refusal leaves the work without checks.
    """

    def __init__(self, api: Api, sha: str, origin: Origin) -> None:
        self._api = api
        self._sha = sha
        self._origin = origin
        self._runs: list[CheckRun] = []
        self._refused = False

    @staticmethod
    async def read(api: Api, sha: str, origin: Origin) -> "Checks":
        checks = Checks(api, sha, origin)
        with checks._unless_refused():
            runs = await our_check_runs(api, sha)
            checks._runs = [r for r in runs if r.origin and r.origin.number == origin.number]
        return checks

    @property
    def unfinished(self) -> list[CheckRun]:
        return [run for run in self._runs if not run.finished]

    @property
    def newest(self) -> list[CheckRun]:
        """Of each name."""
        return list({run.name: run for run in self._runs}.values())

    def history(self, name: str) -> list[CheckRun]:
        return [run for run in self._runs if run.name == name]

    def latest(self, name: str) -> CheckRun | None:
        return next(reversed(self.history(name)), None)

    def opened_by_this_event(self, name: str) -> CheckRun | None:
        return next((run for run in self.history(name) if run.origin == self._origin), None)

    async def show(self, name: str, state: CheckState) -> CheckRun:
        """GitHub cannot reopen a completed check run, so another of that name takes its place."""
        run = self.latest(name)
        if run is None or (run.finished and run.stage != state.stage):
            return await self._create(name, state)
        return run if run.shows(state) else await self.update(run, state)

    async def end_unfinished(self, state: CheckState) -> None:
        for run in self.unfinished:
            await self.update(run, state)

    async def update(self, run: CheckRun, state: CheckState) -> CheckRun:
        with self._unless_refused():
            await update_check(self._api, run.id, state)
        updated = CheckRun.model_validate(run.model_dump() | _fields(state))
        self._runs[self._runs.index(run)] = updated
        return updated

    async def _create(self, name: str, state: CheckState) -> CheckRun:
        fields = {"name": name, "head_sha": self._sha, "external_id": str(self._origin)}
        new = _Numbered(id=UNWRITTEN)
        if not self._refused:
            with self._unless_refused():
                path = "/check-runs"
                new = await self._api.write(_Numbered, "POST", path, **fields, **_fields(state))
        self._runs.append(CheckRun.model_validate({"id": new.id, **fields, **_fields(state)}))
        return self._runs[-1]

    @contextmanager
    def _unless_refused(self) -> Iterator[None]:
        try:
            yield
        except RefusedError:
            if self._api.identity.app_id is not None:
                raise
            self._refused = True


def _fields(state: CheckState) -> dict[str, object]:
    fields: dict[str, object] = {"output": {"title": state.title, "summary": state.summary}}
    if state.stage in _UNFINISHED:
        fields["status"] = state.stage
    else:
        fields |= {"status": "completed", "conclusion": state.stage}
    if state.url:
        fields["details_url"] = state.url
    if state.buttons:
        fields["actions"] = [asdict(button) for button in state.buttons]
    return fields
