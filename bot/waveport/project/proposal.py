"""What `waveport init` proposes: files to leave out of reviews, and paths that start a run."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from waveport.cpp.outline import Outline
from waveport.policy import Policy
from waveport.project.project import Project
from waveport.trees.tree import Tree
from waveport.vendors.libraries import library_of_header

_VENDORED_FOLDERS = frozenset(
    [
        "thirdparty",
        "3rdparty",
        "vendor",
        "vendored",
        "external",
        "externals",
        "extern",
        "deps",
        "submodules",
    ]
)
_CALLS_A_GPU = (b"torch.ops.", b"cpp_extension", b"triton.jit", b"cupy.Raw")
_NOT_TESTED = re.compile(r"docs?|examples?|benchmarks?|scripts|tools|build|\..*")


@dataclass(frozen=True)
class Exclusion:
    pattern: str
    reason: str
    files: int


@dataclass(frozen=True)
class Proposal:
    vendored: tuple[Exclusion, ...]
    cuda_only: tuple[Exclusion, ...]
    gpu_files: int
    runner_paths: tuple[str, ...]


def propose(tree: Tree, folder: str) -> Proposal:
    """The patterns are relative to `folder`, which is "" or ends in a slash."""
    project = Project(tree, Policy())
    gpu_files = project.gpu_files([path for path in tree.paths() if path.startswith(folder)])
    own: list[str] = []
    vendored: dict[str, list[str]] = defaultdict(list)
    for path in (path.removeprefix(folder) for path in gpu_files):
        home = _vendored_folder(path)
        (vendored[home] if home else own).append(path)
    if not own:  # the "vendored" code is then what this repository is about
        own, vendored = [path for paths in vendored.values() for path in paths], {}
    reasons = {path: why for path in own if (why := _why_cuda_only(project, folder + path))}
    return Proposal(
        vendored=tuple(
            Exclusion(f"{home}/**", "vendored", len(paths))
            for home, paths in sorted(vendored.items())
        ),
        cuda_only=tuple(_widest_patterns(reasons, own)),
        gpu_files=len(gpu_files),
        runner_paths=tuple(_runner_paths(project, folder)) if own else (),
    )


def _runner_paths(project: Project, folder: str) -> list[str]:
    """The top folders whose Python calls the GPU code, and those that hold the tests."""
    made = (
        each.judged.artifacts for each in project.build_files.above(folder.rstrip("/"), "setup.py")
    )
    names = [
        artifact.name.rpartition(".")[2].encode(errors="replace")
        for each in made
        for artifact in each
    ]
    marks = [*filter(None, names), *_CALLS_A_GPU]
    below = [path.removeprefix(folder) for path in project.tree.paths() if path.startswith(folder)]
    found = set()
    for path in (path for path in below if "/" in path and not _vendored_folder(path)):
        top = path.partition("/")[0]
        if top in found or _NOT_TESTED.fullmatch(top):
            continue
        content = project.files.content_or_empty(folder + path) if path.endswith(".py") else b""
        if top in ("test", "tests") or any(mark in content for mark in marks):
            found.add(top)
    return [f"{top}/**" for top in sorted(found)]


def _folders(path: str) -> list[str]:
    """From the outermost to the innermost."""
    return [str(parent) for parent in reversed(PurePosixPath(path).parents[:-1])]


def _vendored_folder(path: str) -> str | None:
    for folder in _folders(path):
        name = folder.rpartition("/")[2].lower().replace("_", "").replace("-", "")
        if name in _VENDORED_FOLDERS:
            return folder
    project, found, _ = path.partition("/include/cutlass/")
    return project if found and project.endswith("cutlass") else None


def _why_cuda_only(project: Project, path: str) -> str | None:
    if reason := project.nvidia_only(path):
        return reason
    names = (name for name, _ in project.files.named_headers(path))
    if not any(map(library_of_header, names)) or project.build_files.is_listed_for_amd(path):
        return None
    outline = project.outline(path)
    for name, _ in outline.includes if isinstance(outline, Outline) else ():
        if (library := library_of_header(name)) and not library.drop_in:
            return f"it needs {library.name}"
    return None


def _widest_patterns(reasons: Mapping[str, str], paths: Sequence[str]) -> Iterator[Exclusion]:
    """A folder stands for its files where all of them are CUDA-only."""
    mixed = {folder for path in paths if path not in reasons for folder in _folders(path)}
    groups: dict[str, list[str]] = defaultdict(list)
    for path in sorted(reasons):
        groups[next((f for f in _folders(path) if f not in mixed), path)].append(path)
    for name, members in groups.items():
        pattern = f"{name}/**" if len(members) > 1 else members[0]
        pattern = pattern if "/" in pattern else f"/{pattern}"  # a bare name matches at any depth
        yield Exclusion(pattern, reasons[members[0]], len(members))
