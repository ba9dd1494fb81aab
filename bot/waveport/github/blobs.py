"""File contents by blob SHA, byte for byte, in as few calls as GitHub allows."""

import hashlib
from base64 import b64decode
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from waveport.github.api import Api, Record
from waveport.github.errors import RefusedError

CACHE_BYTES = 64 * 2**20
MAX_TEXT_BYTES = 512_000  # GraphQL cuts a blob's text here
BATCH_BLOBS = 100  # with BATCH_BYTES, keeps a query inside GitHub's 10 seconds
BATCH_BYTES = 4 * 2**20
_ENTRY_BYTES = 300  # a cache entry's own weight, so that empty files count too


@dataclass(frozen=True)
class Blob:
    sha: str
    size: int
    mode: str = ""


class BlobCache:
    """Drops what was used longest ago. Belongs to one event loop."""

    def __init__(self, limit: int = CACHE_BYTES) -> None:
        self._room = limit
        self._contents: OrderedDict[tuple[str, str], bytes] = OrderedDict()

    def get(self, repository: str, sha: str) -> bytes | None:
        content = self._contents.get((repository, sha))
        if content is not None:
            self._contents.move_to_end((repository, sha))
        return content

    def put(self, repository: str, sha: str, content: bytes) -> None:
        if (repository, sha) in self._contents:
            return
        self._contents[repository, sha] = content
        self._room -= len(content) + _ENTRY_BYTES
        while self._room < 0:
            self._room += len(self._contents.popitem(last=False)[1]) + _ENTRY_BYTES


class _Encoded(Record):
    content: str


async def read_blobs(api: Api, cache: BlobCache, blobs: Iterable[Blob]) -> dict[str, bytes]:
    """Contents by SHA."""
    wanted = list(dict.fromkeys(blobs))
    cached = ((blob.sha, cache.get(api.repository, blob.sha)) for blob in wanted)
    contents = {sha: content for sha, content in cached if content is not None}
    for batch in _batches([blob for blob in wanted if blob.sha not in contents]):
        texts = await _exact_texts(api, [blob.sha for blob in batch if blob.size <= MAX_TEXT_BYTES])
        for blob in batch:
            content = texts[blob.sha] if blob.sha in texts else await _raw(api, blob.sha)
            cache.put(api.repository, blob.sha, content)
            contents[blob.sha] = content
    return contents


def _batches(blobs: list[Blob]) -> Iterator[list[Blob]]:
    batch: list[Blob] = []
    size = 0
    for blob in blobs:
        if len(batch) == BATCH_BLOBS or (batch and size + blob.size > BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(blob)
        size += blob.size
    if batch:
        yield batch


async def _exact_texts(api: Api, shas: list[str]) -> dict[str, bytes]:
    """GraphQL serves many blobs at once, but decoded. A text counts if it hashes to its SHA."""
    if len(shas) < 2:
        return {}
    fields = " ".join(
        f'b{index}: object(oid: "{sha}") {{ ... on Blob {{ text }} }}'
        for index, sha in enumerate(shas)
    )
    try:
        objects = await api.query(
            "query($owner: String!, $name: String!) {"
            f" repository(owner: $owner, name: $name) {{ {fields} }} }}"
        )
    except RefusedError:
        return {}
    texts = ((found or {}).get("text") or "" for found in objects.values())
    contents = (text.encode(errors="replace") for text in texts)
    return {_blob_sha(content): content for content in contents}


def _blob_sha(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


async def _raw(api: Api, sha: str) -> bytes:
    return b64decode((await api.get(_Encoded, f"/git/blobs/{sha}")).content)
