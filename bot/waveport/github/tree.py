"""A GitHub commit as the analysis sees it."""

import asyncio
import os
from collections.abc import Collection, Coroutine, Mapping
from typing import Any, TypeVar

from waveport.findings import Skipped
from waveport.github.api import Api, Record
from waveport.github.blobs import Blob, BlobCache, read_blobs
from waveport.github.errors import GitHubError
from waveport.github.pulls import Sha
from waveport.trees.tree import MAX_FILE_BYTES, TOO_LARGE

MAX_LISTINGS = 300  # calls for one review, where a repository is too large for a single listing
MAX_READ_BYTES = 128 * 2**20  # for one review: both sides, their headers and their includers
_SYMLINK = "120000"
_MOST_LINKS = 500  # whose targets are read, the nearest to the root first

T = TypeVar("T")


class _Entry(Record):
    path: str
    type: str
    sha: Sha
    mode: str = ""
    size: int = 0


class _Listing(Record):
    tree: list[_Entry]
    truncated: bool = False


class Commits:
    """Makes trees that share their listings. Make it on the event loop; read them off it."""

    def __init__(self, api: Api, cache: BlobCache) -> None:
        self._api = api
        self._cache = cache
        self._loop = asyncio.get_running_loop()
        self._folders: dict[str, dict[str, Blob]] = {}
        self._links: dict[str, dict[str, Blob]] = {}
        self._listings = 0
        self._read: set[Blob] = set()
        self._room = MAX_READ_BYTES

    def tree(self, sha: str) -> "CommitTree":
        return CommitTree(self, sha)

    def files(self, sha: str) -> Mapping[str, Blob]:
        return self._folders[sha] if sha in self._folders else self._wait(self.walk(sha))

    def links(self, sha: str) -> Mapping[str, Blob]:
        self.files(sha)
        return self._links[sha]

    def contents(self, blobs: Collection[Blob]) -> Mapping[str, bytes]:
        self._room -= sum(blob.size for blob in set(blobs) - self._read)
        self._read.update(blobs)
        if self._room < 0:
            raise GitHubError(f"It takes reading over {MAX_READ_BYTES // 2**20} MiB of source")
        return self._wait(read_blobs(self._api, self._cache, blobs))

    def _wait(self, call: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(call, self._loop).result()

    async def walk(self, sha: str) -> dict[str, Blob]:
        """`files`, for a caller on the event loop."""
        if sha in self._folders:
            return self._folders[sha]
        files: dict[str, Blob] = {}
        links: dict[str, Blob] = {}
        listing = await self._list(sha, recursive=1)
        if listing.truncated:
            listing = await self._list(sha)
            if listing.truncated:
                raise GitHubError("A folder of this repository is too large for GitHub to list")
            for folder in listing.tree:
                if folder.type == "tree":
                    inside = await self.walk(folder.sha)
                    files |= {f"{folder.path}/{path}": blob for path, blob in inside.items()}
                    links |= {f"{folder.path}/{p}": b for p, b in self._links[folder.sha].items()}
        for entry in (entry for entry in listing.tree if entry.type == "blob"):
            kind = links if entry.mode == _SYMLINK else files
            kind[entry.path] = Blob(entry.sha, entry.size, entry.mode)
        self._folders[sha], self._links[sha] = files, links
        return files

    async def _list(self, sha: str, **query: int) -> _Listing:
        self._listings += 1
        if self._listings > MAX_LISTINGS:
            raise GitHubError(f"This repository cannot be listed in {MAX_LISTINGS} calls")
        return await self._api.get(_Listing, f"/git/trees/{sha}", **query)


class CommitTree:
    """Calls nothing until it is read."""

    def __init__(self, commits: Commits, sha: str) -> None:
        self._commits = commits
        self.sha = sha

    @property
    def _files(self) -> Mapping[str, Blob]:
        return self._commits.files(self.sha)

    def paths(self) -> Collection[str]:
        return self._files.keys()

    def links(self) -> Mapping[str, str]:
        links = self._commits.links(self.sha)
        paths = sorted(links, key=lambda path: (path.count("/"), path))[:_MOST_LINKS]
        blobs = {path: links[path] for path in paths if links[path].size <= MAX_FILE_BYTES}
        targets = self._commits.contents(blobs.values()) if blobs else {}
        return {path: os.fsdecode(targets[blob.sha]) for path, blob in blobs.items()}

    def mode(self, path: str) -> str:
        return self._files[path].mode

    def read(self, paths: Collection[str]) -> Mapping[str, bytes | Skipped]:
        blobs = {path: self._files[path] for path in paths if path in self._files}
        small = {path: blob for path, blob in blobs.items() if blob.size <= MAX_FILE_BYTES}
        contents = self._commits.contents(small.values()) if small else {}
        return {
            path: contents[small[path].sha]
            if path in small
            else Skipped(path, TOO_LARGE if path in blobs else "no such file")
            for path in paths
        }
