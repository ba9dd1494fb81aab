"""Starting, finding and stopping workflow runs, and reading what they upload."""

import io
import re
import zipfile
import zlib
from collections.abc import Mapping
from datetime import datetime
from functools import partial

from waveport.github.api import Account, Api, Record
from waveport.github.errors import NotFoundError, RefusedError


class WorkflowRun(Record):
    id: int
    status: str | None = None
    conclusion: str | None = None
    html_url: str = ""
    display_title: str = ""
    actor: Account | None = None


class ArtifactError(Exception):
    """The message is one sentence of our own."""


class _Dispatched(Record):
    workflow_run_id: int | None = None


class _Artifact(Record):
    id: int
    name: str
    size_in_bytes: int = 0


async def dispatch(api: Api, workflow: str, ref: str, inputs: Mapping[str, str]) -> int | None:
    """The run's id. Enterprise Server does not tell it."""
    path = f"/actions/workflows/{workflow}/dispatches"
    send = partial(api.write, _Dispatched, "POST", path, ref=ref, inputs=inputs)
    try:
        run = await send(return_run_details=True)
    except RefusedError as error:
        if "return_run_details" not in str(error):  # Enterprise Server 3.19 refuses the key
            raise
        run = await send()
    return run.workflow_run_id


async def find_our_run(api: Api, workflow: str, job: str, since: datetime) -> int | None:
    """The first run that we dispatched with the word `job` in its title."""
    try:
        runs = await api.pages(
            WorkflowRun,
            f"/actions/workflows/{workflow}/runs",
            key="workflow_runs",
            event="workflow_dispatch",
            created=f">={since:%Y-%m-%dT%H:%M:%SZ}",
        )
    except NotFoundError:
        return None
    named = [run for run in runs if re.search(rf"\b{re.escape(job)}\b", run.display_title)]
    ours = [run.id for run in named if not run.actor or await api.identity.is_ours(run.actor)]
    return min(ours, default=None)


async def fetch_run(api: Api, run_id: int) -> WorkflowRun | None:
    try:
        return await api.get(WorkflowRun, f"/actions/runs/{run_id}")
    except NotFoundError:
        return None


async def cancel_run(api: Api, run_id: int) -> None:
    try:
        await api.write(Record, "POST", f"/actions/runs/{run_id}/cancel")
    except RefusedError as error:
        if error.status not in (404, 409):  # deleted, or already over
            raise


async def read_artifact(api: Api, run_id: int, name: str, member: str, limit: int) -> bytes | None:
    """One file of the run's artifact, or None if it uploaded none. The archive is untrusted."""
    artifacts = await api.pages(_Artifact, f"/actions/runs/{run_id}/artifacts", key="artifacts")
    named = [artifact for artifact in artifacts if artifact.name == name]
    if not named:
        return None
    artifact = max(named, key=lambda artifact: artifact.id)
    too_large = ArtifactError(f"The result is larger than {limit // 2**20} MiB.")
    if artifact.size_in_bytes > limit:
        raise too_large
    try:
        archive = await api.download(f"/actions/artifacts/{artifact.id}/zip", limit)
    except NotFoundError:
        raise ArtifactError("The result has expired or was deleted.") from None
    if archive is None or len(content := _unzip(archive, member, limit + 1)) > limit:
        raise too_large
    return content


def _unzip(archive: bytes, member: str, at_most: int) -> bytes:
    unreadable = ArtifactError(f"The artifact is not a zip file that holds {member}.")
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as files:
            # zipfile bounds its output only for these two methods.
            if files.getinfo(member).compress_type not in (
                zipfile.ZIP_STORED,
                zipfile.ZIP_DEFLATED,
            ):
                raise unreadable
            with files.open(member) as file:
                return file.read(at_most)
    except (
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        EOFError,
        ValueError,
        OverflowError,
        RuntimeError,
    ):
        raise unreadable from None
