"""Stand-ins for GitHub's own actions. Each refuses an input whose effect it does not have."""

import io
import os
import shutil
import sys
import zipfile
from pathlib import Path

from tests.fake_github.credentials import allows
from tests.fake_github.git import git
from tests.fake_github.records import Artifact


class StepFailedError(Exception):
    pass


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _only(given, *known):
    if unknown := given.keys() - known:
        raise NotImplementedError(f"The stand-in does not know the inputs {unknown}")


def checkout(runner, given, outputs):
    _only(given, "repository", "ref", "path", "fetch-depth", "persist-credentials", "token")
    run, github = runner.run, runner.run.github
    name = given.get("repository") or run.repository.full_name
    source = github.repositories.get(name.lower())
    token = github.tokens.get(given.get("token", runner.token.secret))
    granted = (
        token
        and allows(token.permissions, "contents:read")
        and github.repository_named(name, token)
    )
    if source is None or (source.private and not granted):
        raise StepFailedError(f"Repository {name} not found")
    ref = given.get("ref") or (run.head_sha if source is run.repository else "HEAD")
    with github.lock:
        sha = source.git.resolve(ref)
    if sha is None:
        raise StepFailedError(f"Could not find {ref}")
    folder = runner.workspace / given.get("path", "")
    depth = int(given.get("fetch-depth", 1))
    git(runner.workspace, "init", "--template=", folder)
    git(folder, "remote", "add", "origin", source.git.folder.as_uri())
    extent = [f"--depth={depth}"] if depth else ["+refs/heads/*:refs/remotes/origin/*"]
    git(folder, "fetch", "--no-tags", "origin", sha, *extent)
    git(folder, "checkout", "--detach", sha)
    if token and given.get("persist-credentials") != "false":
        git(folder, "config", "http.extraheader", f"AUTHORIZATION: bearer {token.secret}")
    outputs["commit"] = sha


def setup_python(runner, given, outputs):
    """Whatever version is asked for, this gives the one that runs the tests."""
    _only(given, "python-version", "update-environment")
    folder = Path(sys.base_prefix, "bin")
    if given.get("update-environment") != "false":
        runner.path.insert(0, str(folder))
    outputs["python-path"] = str(folder / "python3")


def upload_artifact(runner, given, outputs):
    _only(given, "name", "path", "if-no-files-found", "overwrite", "retention-days")
    paths = [runner.workspace / line for line in given["path"].splitlines()]
    files = [file for path in paths for file in (path, *path.rglob("*")) if file.is_file()]
    if not files:
        if given.get("if-no-files-found") == "error":
            raise StepFailedError(f"No files were found with the provided path: {given['path']}")
        return
    root = os.path.commonpath([path if path.is_dir() else path.parent for path in paths])
    members = {file.relative_to(root).as_posix(): file.read_bytes() for file in files}
    artifact = Artifact(given.get("name", "artifact"), zipped(members))
    others = [each for each in runner.run.artifacts if each.name != artifact.name]
    if others != runner.run.artifacts and given.get("overwrite") != "true":
        raise StepFailedError("An artifact with this name already exists on the workflow run")
    runner.run.artifacts[:] = [*others, artifact]
    outputs["artifact-id"] = str(artifact.id)


def download_artifact(runner, given, outputs):
    _only(given, "name", "path")
    artifact = next((each for each in runner.run.artifacts if each.name == given["name"]), None)
    if artifact is None:
        raise StepFailedError(f"Artifact not found for name: {given['name']}")
    with zipfile.ZipFile(io.BytesIO(artifact.content)) as archive:
        archive.extractall(runner.workspace / given.get("path", ""))


def restore_cache(runner, given, outputs):
    _only(given, "key", "path")
    saved = runner.cache_mode in ("read", "write") and runner.run.repository.caches.get(
        given["key"]
    )
    if saved:
        shutil.copytree(saved, given["path"], symlinks=True, dirs_exist_ok=True)
    outputs["cache-hit"] = "true" if saved else ""


def save_cache(runner, given, outputs):
    _only(given, "key", "path")
    if runner.cache_mode in ("write", "write-only"):
        copy = runner.run.github.folder / f"cache-{given['key']}"
        runner.run.repository.caches[given["key"]] = shutil.copytree(given["path"], copy, True)


def demand_supported(github, uses):
    """Enterprise Server has only version 3 of the artifact actions, and github.com has lost it."""
    action, _, commit = uses.partition("@")
    if action.endswith("-artifact") and (commit in VERSION_3) != github.is_enterprise_server:
        raise StepFailedError(f"This version of {action} is not supported here")


VERSION_3 = ("c6a3b2bd78b3985e4b2f15397fec357f0fd808de", "9bc31d5ccc31df68ecc42ccf4149144866c47d8a")
STAND_INS = {
    "actions/cache/restore": restore_cache,
    "actions/cache/save": save_cache,
    "actions/checkout": checkout,
    "actions/download-artifact": download_artifact,
    "actions/setup-python": setup_python,
    "actions/upload-artifact": upload_artifact,
}
