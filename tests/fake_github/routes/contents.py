"""Commits, trees and files."""

import base64

from tests.fake_github import payloads
from tests.fake_github.routes.apps import REPO
from tests.fake_github.routing import Response, found, route

LARGEST_INLINE_FILE = 2**20
MOST_COMPARED_FILES = 300


def _commit(git, sha):
    return {
        "sha": sha,
        "commit": {"tree": {"sha": git.resolve(sha, "tree")}},
        "parents": [{"sha": parent} for parent in git.parents(sha)],
    }


def _base64(content):
    return {"encoding": "base64", "content": base64.encodebytes(content).decode()}


@route("repos/get-commit", "GET", f"{REPO}/commits/{{ref}}", "contents:read")
def get_commit(request):
    git = request.repository.git
    sha = found(git.resolve(request.parameters["ref"]))
    return Response(sha.encode() if ".sha" in request.headers["Accept"] else _commit(git, sha))


@route("repos/compare-commits", "GET", f"{REPO}/compare/{{base}}...{{head}}", "contents:read")
def compare(request):
    repository, git = request.repository, request.repository.git
    base, head = (found(git.resolve(request.parameters[name])) for name in ("base", "head"))
    merge_base = git.merge_base(base, head)
    ahead, behind = git.commits_between(base, head), git.commits_between(head, base)
    response = request.page(ahead, lambda sha: _commit(git, sha))
    files = list(repository.diff(merge_base, head).values())[:MOST_COMPARED_FILES]
    first_page = request.query.get("page", "1") == "1"
    response.body = {
        "status": ["identical", "ahead", "behind", "diverged"][bool(ahead) + 2 * bool(behind)],
        "ahead_by": len(ahead),
        "behind_by": len(behind),
        "total_commits": len(ahead),
        "base_commit": _commit(git, base),
        "merge_base_commit": _commit(git, merge_base),
        "commits": response.body,
        "files": [payloads.changed_file(repository, file) for file in files if first_page],
    }
    return response


@route("git/get-ref", "GET", f"{REPO}/git/ref/{{ref}}", "contents:read")
def get_ref(request):
    ref = f"refs/{request.parameters['ref']}"
    sha = found(request.repository.git.refs.get(ref))
    return {"ref": ref, "object": {"type": "commit", "sha": sha}}


@route("git/get-commit", "GET", f"{REPO}/git/commits/{{commit_sha}}", "contents:read")
def get_git_commit(request):
    git = request.repository.git
    commit = _commit(git, found(git.resolve(request.parameters["commit_sha"])))
    details = commit.pop("commit")
    return commit | details | {"message": git.message(commit["sha"])}


@route("git/get-tree", "GET", f"{REPO}/git/trees/{{tree_sha}}", "contents:read")
def get_tree(request):
    git, limit = request.repository.git, request.github.tree_limit
    sha = found(git.resolve(request.parameters["tree_sha"], "tree"))
    recursive = "recursive" in request.query  # whatever its value, even "false"
    entries = [
        {"path": path} | {key: value for key, value in vars(entry).items() if value is not None}
        for path, entry in git.entries(sha).items()
        if recursive or "/" not in path
    ]
    truncated = recursive and len(entries) > limit
    return {"sha": sha, "tree": entries[:limit] if truncated else entries, "truncated": truncated}


@route("git/get-blob", "GET", f"{REPO}/git/blobs/{{file_sha}}", "contents:read")
def get_blob(request):
    git = request.repository.git
    sha, _, content = git.read(found(git.resolve(request.parameters["file_sha"], "blob")))
    if request.wants_raw:
        return Response(content)
    return {"sha": sha, "size": len(content)} | _base64(content)


@route("repos/get-content", "GET", f"{REPO}/contents/{{path}}", "contents:read")
def get_content(request):
    git, path = request.repository.git, request.parameters["path"]
    entries = git.entries(found(git.resolve(request.query.get("ref", "HEAD"))))

    def described(path):
        entry = entries[path]
        kind = "dir" if entry.type == "tree" else "file"
        name = path.rpartition("/")[2]
        return {"type": kind, "name": name, "path": path, "sha": entry.sha, "size": entry.size or 0}

    if not path or found(entries.get(path)).type == "tree":
        return [described(child) for child in entries if child.rpartition("/")[0] == path]
    content = git.read(entries[path].sha)[2]
    if request.wants_raw:
        return Response(content)
    if len(content) > LARGEST_INLINE_FILE:
        return described(path) | {"encoding": "none", "content": ""}
    return described(path) | _base64(content)
