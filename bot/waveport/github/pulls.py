"""Reading and opening a pull request."""

from collections.abc import AsyncIterator
from typing import Annotated

from pydantic import Field

from waveport.github.api import Account, Api, Record
from waveport.github.errors import NotFoundError
from waveport.github.repository import Repository
from waveport.project.project import may_be_gpu_file
from waveport.trees.change import ChangedFile

MERGE_GROUP = 0  # in place of a pull request's number
MAX_LISTED_FILES = 3000  # GitHub's limit
MAX_COMPARED_FILES = 300  # likewise
MAX_PATCH_CHARACTERS = 16 * 2**20  # of all GPU files; one whose patch is dropped gets no comment

Sha = Annotated[str, Field(pattern=r"^[0-9a-f]{40}([0-9a-f]{24})?$")]


class _Source(Record):
    full_name: str


class _Head(Record):
    sha: Sha
    ref: str = ""
    repo: _Source | None = None  # None: the fork was deleted


class _Base(Record):
    sha: Sha
    ref: str
    repo: Repository


class Label(Record):
    name: str


class PullRequest(Record):
    number: int
    state: str
    head: _Head
    base: _Base
    user: Account | None = None
    labels: tuple[Label, ...] = ()
    draft: bool = False
    html_url: str = ""
    changed_files: int = 0
    comments: int | None = None  # in the conversation
    review_comments: int = 0

    @property
    def is_open(self) -> bool:
        return self.state == "open"

    @property
    def from_fork(self) -> bool:
        return self.head.repo is None or self.head.repo.full_name != self.base.repo.full_name

    def has_label(self, name: str) -> bool:
        """GitHub tells no two labels apart by their case."""
        return any(label.name.casefold() == name.casefold() for label in self.labels)

    @property
    def blob_url(self) -> str:
        """What a path is appended to for a link to that file at the head."""
        home = self.html_url.rpartition("/pull/")[0]
        return f"{home}/blob/{self.head.sha}" if home else ""


class _ChangedFile(Record):
    filename: str
    status: str
    previous_filename: str | None = None
    patch: str | None = None


class _Commit(Record):
    sha: Sha


class _Comparison(Record):
    merge_base_commit: _Commit


class _ComparedFiles(Record):
    files: list[_ChangedFile] = []  # noqa: RUF012 (pydantic copies it)


class _Branch(Record):
    ref: str
    sha: str = ""


class _Opened(Record):
    number: int


class _Listed(_Opened):
    head: _Branch


async def fetch_pull(api: Api, number: int) -> PullRequest | None:
    """None once it, its repository or our access to it is gone."""
    try:
        return await api.get(PullRequest, f"/pulls/{number}")
    except NotFoundError:
        return None


async def changed_files(api: Api, pull: PullRequest) -> tuple[ChangedFile, ...]:
    """Those of the head as it is now, which may be newer than `pull`."""
    return await _as_changed(api.items(_ChangedFile, f"/pulls/{pull.number}/files"))


async def compared_files(api: Api, base: str, head: str) -> tuple[ChangedFile, ...] | None:
    """What `head` changes since its merge base with `base`. None if GitHub cuts the list off."""
    files = (await api.get(_ComparedFiles, f"/compare/{base}...{head}", per_page=1)).files

    async def listed() -> AsyncIterator[_ChangedFile]:
        for file in files:
            yield file

    return await _as_changed(listed()) if len(files) < MAX_COMPARED_FILES else None


async def _as_changed(listed: AsyncIterator[_ChangedFile]) -> tuple[ChangedFile, ...]:
    files, room = [], MAX_PATCH_CHARACTERS
    async for file in listed:
        if file.status == "unchanged":
            continue
        before, size = file.previous_filename or file.filename, len(file.patch or "")
        kept = size <= room and (may_be_gpu_file(before) or may_be_gpu_file(file.filename))
        room -= size if kept else 0
        base_path = None if file.status in ("added", "copied") else before
        head_path = None if file.status == "removed" else file.filename
        files.append(ChangedFile(base_path, head_path, file.patch if kept else None))
    return tuple(files)


async def merge_base(api: Api, pull: PullRequest) -> str:
    path = f"/compare/{pull.base.sha}...{pull.head.sha}"
    return (await api.get(_Comparison, path, per_page=1)).merge_base_commit.sha


async def pulls_from(api: Api, owner: str, branch: str, sha: str) -> list[int]:
    """The open pull requests from that branch of `owner`'s fork, if it still stands at `sha`."""
    listed = await api.pages(_Listed, "/pulls", state="open", head=f"{owner}:{branch}")
    return [pull.number for pull in listed if pull.head.sha == sha]


async def open_or_update_pull(api: Api, head: str, base: str, title: str, body: str) -> int:
    """The number of the open pull request from one of the repository's branches to another."""
    owner = api.repository.partition("/")[0]
    listed = await api.pages(_Listed, "/pulls", state="open", head=f"{owner}:{head}", base=base)
    if standing := [pull for pull in listed if pull.head.ref == head]:
        await api.write(Record, "PATCH", f"/pulls/{standing[0].number}", body=body)
        return standing[0].number
    new = await api.write(_Opened, "POST", "/pulls", head=head, base=base, title=title, body=body)
    return new.number
