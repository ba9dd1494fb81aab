"""Writing commits, and moving branches to them."""

from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote

from waveport.github.api import Api, Record
from waveport.github.errors import NotFoundError
from waveport.github.pulls import Sha

PLAIN_FILE = "100644"


@dataclass(frozen=True)
class NewFile:
    content: bytes
    mode: str = PLAIN_FILE


class _Object(Record):
    sha: Sha


class _Ref(Record):
    object: _Object


class CommitRecord(Record):
    tree: _Object
    message: str = ""
    parents: tuple[_Object, ...] = ()


async def branch_tip(api: Api, branch: str) -> str | None:
    try:
        return (await api.get(_Ref, f"/git/ref/heads/{quote(branch)}")).object.sha
    except NotFoundError:
        return None


async def fetch_commit(api: Api, sha: str) -> CommitRecord:
    return await api.get(CommitRecord, f"/git/commits/{sha}")


async def write_tree(api: Api, commit: str, files: Mapping[str, NewFile]) -> str:
    """The tree of `commit`, with `files` in it."""
    base = (await fetch_commit(api, commit)).tree.sha
    entries = [
        {"path": path, "mode": file.mode, "type": "blob", **await _content(api, file.content)}
        for path, file in files.items()
    ]
    return (await api.write(_Object, "POST", "/git/trees", base_tree=base, tree=entries)).sha


async def _content(api: Api, content: bytes) -> dict[str, str]:
    """Text rides in the tree's own call, since GitHub allows only 80 writes a minute."""
    try:
        return {"content": content.decode()}
    except UnicodeDecodeError:
        encoded = b64encode(content).decode()
        blob = await api.write(_Object, "POST", "/git/blobs", content=encoded, encoding="base64")
        return {"sha": blob.sha}


async def write_commit(api: Api, tree: str, parent: str, message: str) -> str:
    path = "/git/commits"
    return (
        await api.write(_Object, "POST", path, message=message, tree=tree, parents=[parent])
    ).sha


async def create_branch(api: Api, branch: str, sha: str) -> None:
    await api.write(Record, "POST", "/git/refs", ref=f"refs/heads/{branch}", sha=sha)


async def move_branch(api: Api, branch: str, sha: str, *, force: bool) -> None:
    await api.write(Record, "PATCH", f"/git/refs/heads/{quote(branch)}", sha=sha, force=force)
