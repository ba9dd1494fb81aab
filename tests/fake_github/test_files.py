import base64

from tests.fake_github.git import Symlink

BLOB = """query($at: String!) { repository(owner: "acme", name: "kernels") {
  object(expression: $at) { ... on Blob { text isBinary isTruncated } } } }"""


def test_files_come_in_pages_with_links(github, api):
    github.open_pull_request({f"{n:03}.cu": f"int x{n};\n" for n in range(130)})
    assert len(api.get("pulls/1/files").json()) == 30

    first = api.get("pulls/1/files", params={"per_page": 500})
    second = api.get(first.links["next"]["url"])
    assert [len(first.json()), len(second.json())] == [100, 30]
    assert "next" not in second.links


def test_each_kind_of_change_is_listed_as_github_lists_it(github, api, numbered):
    github.patch_limit = 1000
    base = {"old.cu": numbered(), "gone.cu": "a\n", "edit ü.cu": "a\n", "link": "file\n"}
    head = {"old.cu": None, "new.cu": numbered(), "gone.cu": None, "edit ü.cu": "b"}
    head |= {"big.cu": "x\n" * 1000, "blob.bin": b"\0\1", "link": Symlink("new.cu")}
    github.open_pull_request(head, base_files=base)

    files = {file["filename"]: file for file in api.get("pulls/1/files").json()}
    assert files.pop("link")["status"] == "changed"
    assert {name: (file["status"], file.get("patch")) for name, file in files.items()} == {
        "big.cu": ("added", None),
        "blob.bin": ("added", None),
        "edit ü.cu": ("modified", "@@ -1 +1 @@\n-a\n+b\n\\ No newline at end of file"),
        "gone.cu": ("removed", "@@ -1 +0,0 @@\n-a"),
        "new.cu": ("renamed", None),
    }
    assert files["new.cu"]["previous_filename"] == "old.cu"


def test_the_diff_is_against_the_merge_base(github, api, pr):
    fork_point = pr.base_sha
    tip = pr.repository.commit({"later.cu": "int y;\n"})
    pr.push({"more.cu": "int z;\n"})

    assert [file["filename"] for file in api.get("pulls/1/files").json()] == ["k.cu", "more.cu"]
    compared = api.get(f"compare/{tip}...{pr.head_sha}").json()
    assert (compared["status"], compared["merge_base_commit"]["sha"]) == ("diverged", fork_point)

    pr.merge_base_branch()
    assert api.get(f"compare/main...{pr.head_sha}").json()["merge_base_commit"]["sha"] == tip


def test_trees_are_truncated_and_blobs_keep_their_bytes(github, api):
    github.create_repository({"a/b.cu": b"// \xe9\r\n", "c.cu": ""})
    whole = api.get("git/trees/main?recursive=1").json()
    assert [entry["path"] for entry in whole["tree"]] == ["a", "a/b.cu", "c.cu"]
    blob = api.get(f"git/blobs/{whole['tree'][1]['sha']}").json()
    assert base64.b64decode(blob["content"]) == b"// \xe9\r\n"

    github.tree_limit = 2
    assert api.get("git/trees/main?recursive=1").json()["truncated"]
    assert not api.get("git/trees/main").json()["truncated"]


def test_large_and_binary_files_are_not_given_whole(github, api):
    github.create_repository({"big.cu": "x" * 2**21, "blob.bin": b"\0"})

    def blob(path):
        body = {"query": BLOB, "variables": {"at": f"main:{path}"}}
        return api.post(f"{github.url}/graphql", json=body).json()["data"]["repository"]["object"]

    assert blob("big.cu") == {"text": "x" * 512_000, "isBinary": False, "isTruncated": True}
    assert blob("blob.bin")["text"] is None
    assert blob("absent.cu") is None
    assert api.get("contents/big.cu").json()["content"] == ""
    assert api.get("contents/absent.cu").status_code == 404
