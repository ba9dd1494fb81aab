"""Reading a repository's settings."""

from base64 import b64decode
from urllib.parse import quote

from pydantic import RootModel

from waveport.findings import Skipped
from waveport.github.api import Api, Record
from waveport.github.errors import NotFoundError


class Repository(Record):
    id: int = 0
    full_name: str
    default_branch: str


class _Access(Record):
    permission: str


class _File(Record):
    content: str | None = None
    encoding: str = "base64"


class _FileOrFolder(RootModel[_File | list[object]]):
    pass


async def fetch_repository(api: Api) -> Repository:
    return await api.get(Repository, "")


async def can_write(api: Api, login: str) -> bool:
    """GitHub reports the maintain role as write, and triage as read."""
    try:
        access = await api.get(_Access, f"/collaborators/{quote(login, safe='')}/permission")
    except NotFoundError:
        return False
    return access.permission in ("admin", "write")


async def read_small_file(api: Api, path: str, ref: str) -> bytes | Skipped | None:
    """One file of up to 1 MB in one call, by branch or commit. None where there is none."""
    try:
        file = (await api.get(_FileOrFolder, f"/contents/{quote(path)}", ref=ref)).root
    except NotFoundError:
        return None
    if not isinstance(file, _File) or file.content is None:
        return Skipped(path, "not a regular file")
    if file.encoding != "base64":
        return Skipped(path, "larger than the limit of 1 MB")
    return b64decode(file.content)
