"""Writing blobs, trees, commits and branches."""

import base64

from tests.fake_github.routes.apps import REPO
from tests.fake_github.routing import Response, require, route

WRITE = "contents:write"


def _stored(git, kind, name):
    require(git.resolve(name, kind) == name, f"{name} is not a {kind}")
    return name


@route("git/create-blob", "POST", f"{REPO}/git/blobs", WRITE)
def create_blob(request):
    body = request.body
    decode = base64.b64decode if body.get("encoding") == "base64" else str.encode
    return Response({"sha": request.repository.git.store(decode(body["content"]))}, 201)


@route("git/create-tree", "POST", f"{REPO}/git/trees", WRITE)
def create_tree(request):
    git, body = request.repository.git, request.body
    rows = []
    for entry in body["tree"]:
        require(("sha" in entry) != ("content" in entry), "Must supply either sha or content")
        sha = entry.get("sha") or git.store(entry["content"].encode())
        rows.append(f"{entry['mode']} {_stored(git, 'blob', sha)}\t{entry['path']}\0")
    base = body.get("base_tree") and _stored(git, "tree", body["base_tree"])
    return Response({"sha": git.tree(base, "".join(rows).encode())}, 201)


@route("git/create-commit", "POST", f"{REPO}/git/commits", WRITE)
def create_commit(request):
    git, body = request.repository.git, request.body
    parents = [_stored(git, "commit", parent) for parent in body.get("parents", [])]
    sha = git.commit_tree(_stored(git, "tree", body["tree"]), parents, body["message"])
    return Response({"sha": sha}, 201)


@route("git/create-ref", "POST", f"{REPO}/git/refs", WRITE)
def create_ref(request):
    git, ref = request.repository.git, request.body["ref"]
    require(ref.startswith("refs/") and ref.count("/") > 1, "Reference name is not valid")
    require(ref not in git.refs, "Reference already exists")
    git.set_ref(ref, _stored(git, "commit", request.body["sha"]))
    return Response({"ref": ref}, 201)


@route("git/update-ref", "PATCH", f"{REPO}/git/refs/{{ref}}", WRITE)
def update_ref(request):
    repository, ref = request.repository, f"refs/{request.parameters['ref']}"
    git = repository.git
    old, new = git.refs.get(ref), _stored(git, "commit", request.body["sha"])
    require(old, "Reference does not exist")
    require(request.body.get("force") or git.merge_base(old, new) == old, "Not a fast forward")
    git.set_ref(ref, new)
    for pr in repository.pull_requests.values():
        if f"refs/heads/{pr.branch}" == ref and not pr.fork and pr.state == "open":
            pr.synchronize(new, by=request.token.app.login)
    return {"ref": ref}
