import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waveport.findings import Skipped
from waveport.github import tree
from waveport.github.auth import App
from waveport.github.blobs import BlobCache
from waveport.github.errors import GitHubError
from waveport.trees.tree import MAX_FILE_BYTES, TOO_LARGE

AWKWARD = {
    "plain.cu": b"int x;\n",
    "empty.cu": b"",
    "crlf.cu": b"a\r\nb\r\n",
    "bom.cu": b"\xef\xbb\xbfint x;\n",
    "latin1.cu": "// Größe\n".encode("latin-1"),
    "utf16.cu": "int x;\n".encode("utf-16"),
    "binary.cu": bytes(range(256)),
    "long.cu": b"// line\n" * 70_000,
    'a b#1?/"é".cu': "// é\n".encode(),
}
NESTED = {f"{a}/{b}/{c}.cu": f"{a}{b}{c}".encode() for a in "ab" for b in "cd" for c in "ef"}


def on_tree(github, use, cache=None):
    async def run():
        app = App(github.app.id, github.app.private_key, github.url)
        async with app.session(github.installation_id, "acme/kernels") as api:
            commit = tree.Commits(api, cache or BlobCache()).tree(github.repository.tip())
            return await asyncio.to_thread(use, commit)

    return asyncio.run(run())


def read(github, paths, cache=None):
    return on_tree(github, lambda commit: commit.read(paths), cache)


def content_calls(github):
    return [c.operation for c in github.calls if c.operation in ("graphql", "git/get-blob")]


def test_every_byte_arrives(github):
    github.create_repository(AWKWARD)
    assert read(github, AWKWARD) == AWKWARD


def test_blobs_come_in_batches_and_then_from_the_cache(github):
    files = {f"{index}.cu": b"// %d" % index for index in range(150)}
    github.create_repository(files)
    cache = BlobCache()
    assert read(github, files, cache) == read(github, files, cache) == files
    assert content_calls(github) == ["graphql"] * 2


def test_a_read_larger_than_the_cache_is_whole(github):
    github.create_repository(NESTED)
    assert read(github, NESTED, BlobCache(limit=10)) == NESTED


def test_where_graphql_is_refused_the_blobs_come_singly(github):
    github.create_repository(NESTED)
    github.fail("graphql", status=403)
    assert read(github, NESTED) == NESTED


def test_an_absent_or_oversized_file_is_skipped_without_a_call(github):
    github.create_repository({"huge.cu": bytes(MAX_FILE_BYTES + 1)})
    assert read(github, ["huge.cu", "gone.cu"]) == {
        "huge.cu": Skipped("huge.cu", TOO_LARGE),
        "gone.cu": Skipped("gone.cu", "no such file"),
    }
    assert content_calls(github) == []


def test_a_symbolic_link_is_no_file(github, tmp_path):
    (tmp_path / "real.cu").write_text("int x;")
    (tmp_path / "link.cu").symlink_to("real.cu")
    github.create_repository(source=tmp_path)
    assert on_tree(github, lambda commit: {p for p in commit.paths() if ".cu" in p}) == {"real.cu"}
    assert on_tree(github, lambda commit: commit.links()) == {"link.cu": "real.cu"}


def test_a_truncated_listing_is_completed_folder_by_folder(github):
    github.create_repository(NESTED)
    whole = on_tree(github, lambda commit: set(commit.paths()))
    github.tree_limit = 4
    assert on_tree(github, lambda commit: set(commit.paths())) == whole >= set(NESTED)
    assert read(github, NESTED) == NESTED


def test_a_repository_past_the_listing_limit_is_refused(github, monkeypatch):
    github.create_repository(NESTED)
    github.tree_limit = 4
    monkeypatch.setattr(tree, "MAX_LISTINGS", 3)
    with pytest.raises(GitHubError, match="cannot be listed in 3 calls"):
        read(github, NESTED)


@given(st.lists(st.integers(0, 3000), max_size=30))
def test_the_cache_keeps_within_its_limit_and_keeps_what_is_in_use(sizes):
    cache = BlobCache(limit=5000)
    cache.put("a/b", "busy", b"busy")
    for size in sizes:
        cache.put("a/b", str(size), bytes(size))
        assert cache.get("a/b", "busy") == b"busy"
    assert sum(len(cache.get("a/b", str(size)) or b"") for size in set(sizes)) <= 5000
    assert cache.get("another/repository", "busy") is None
