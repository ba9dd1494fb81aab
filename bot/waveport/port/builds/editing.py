"""Finds the build files of the ported sources, and has each kind edited."""

import posixpath
import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from waveport.port.builds import cmake, make, setup_py
from waveport.port.builds.edited import EditedBuild, by_hand
from waveport.port.builds.flags import Sources
from waveport.port.host_files import HOST_SUFFIXES
from waveport.port.result import Changed, Port, PortedFile
from waveport.project.buildfiles.cmake.syntax import commands
from waveport.project.project import Project, is_excluded
from waveport.verify.project_build import ProjectBuild

_MOST_HOSTS_READ = 200
_PREFERRED = ("cmake", "make", "setup.py")
_OTHER_SYSTEMS = {
    "meson.build": "Meson",
    "BUILD.bazel": "Bazel",
    "SConstruct": "SCons",
    "Makefile.am": "Automake",
    "xmake.lua": "xmake",
    "build.sh": "This script",
}


def with_build_files(project: Project, port: Port, folders: Collection[str]) -> Port:
    """`folders` are those that the user named. A project below one is built on its own."""
    if not port.sources:
        return port
    tree = project.tree
    around = {folder for source in port.sources for folder in _folders_above(source)}
    present = [path for path in tree.paths() if not is_excluded(path, project.policy.exclude)]
    near = sorted(
        (p for p in present if posixpath.dirname(p) in around), key=lambda p: (p.count("/"), p)
    )

    def read(path: str) -> str:
        project.files.load([path])
        return project.files.content_or_empty(path).decode("latin-1")

    targets = tuple(target.name for target in project.policy.targets)
    sources = Sources.of(
        (file.content for file in port.files),
        targets,
        has_host_code=_reaches_host_code(project, port, present),
    )
    result = EditedBuild()
    lists = [path for path in near if posixpath.basename(path) == cmake.NAME]
    if roots := _cmake_roots({path: read(path) for path in lists}, folders):
        homes = tuple(root.removesuffix(cmake.NAME) for root in roots)
        others = (
            p
            for p in present
            if p.endswith((".cmake", cmake.NAME)) and not re.search(r"(^|/)Find\w+\.cmake$", p)
        )
        below = [p for p in others if p.startswith(homes) or p.endswith("hip.cmake")]
        project.files.load(below)
        cmake.edit({path: read(path) for path in below}, roots, sources, result)
    fragments = [
        path
        for path in present
        if re.search(r"(?i)(\.(mk|mak|inc|config)|makefile[^/]*|make\.\w+)$", path)
    ]
    for path in near:
        name = posixpath.basename(path)
        if name in make.NAMES and "CMAKE generated file" not in read(path):
            make.edit(path, read, fragments, sources, result)
        elif name == "setup.py":
            setup_py.edit(path, read(path), sources, result)
        elif name in _OTHER_SYSTEMS and (
            use := re.search(r"(?i)\bnvcc\b|['\"]cuda['\"]|cuda_library", read(path))
        ):
            hint = by_hand(targets[0])
            line = read(path).count("\n", 0, use.start()) + 1
            report = result.note if result.builds else result.leave
            report(path, line, f"{_OTHER_SYSTEMS[name]} has no AMD option yet", hint)
    files = list(port.files)
    for path, text in sorted(result.texts.items()):
        before = read(path).encode("latin-1") if path in tree.paths() else None
        content = text.encode("latin-1")
        if content != before:
            changes = (Changed("an AMD option", 1),)
            files.append(PortedFile(path, path, before or b"", content, before, changes))
    return replace(
        port,
        files=tuple(files),
        builds=tuple(_outermost(result.builds)),
        leftovers=(*port.leftovers, *result.leftovers),
        notes=(*port.notes, *result.notes),
    )


def _reaches_host_code(project: Project, port: Port, present: list[str]) -> bool:
    shared = {file.path for file in port.files if b"defined(__HIP_PLATFORM_AMD__)" in file.content}
    hosts = [path for path in present if path.lower().endswith(HOST_SUFFIXES)] if shared else []
    if len(hosts) > _MOST_HOSTS_READ:
        return True
    built = [path for path in hosts if not project.nvidia_only(path)]
    return not shared.isdisjoint(project.includes.reached_by(built))


def _folders_above(path: str) -> list[str]:
    parts = path.split("/")[:-1]
    return ["/".join(parts[:depth]) for depth in range(len(parts) + 1)]


def _cmake_roots(lists: dict[str, str], folders: Collection[str]) -> list[str]:
    """The outermost projects in the named folders, or else the nearest ones above them."""
    roots = [p for p, text in lists.items() if any(c.name == "project" for c in commands(text))]
    inside = [p for p in roots if not set(folders).isdisjoint(_folders_above(p))]
    if inside:
        return [path for path in inside if not _lies_below(path, inside)]
    return (
        roots[-1:]
        if folders and len(roots) > 1 and "cmake_minimum" in lists[roots[-1]].lower()
        else roots[:1]
    )


def _lies_below(path: str, others: Iterable[str]) -> bool:
    return any(posixpath.dirname(other) in _folders_above(path)[:-1] for other in others)


def _outermost(builds: list[ProjectBuild]) -> Iterable[ProjectBuild]:
    """One for each folder that lies in no other's."""
    makes = [build for build in builds if build.system == "make" and build.option]
    by_folder: dict[str, ProjectBuild] = {}
    for build in sorted(builds, key=lambda build: _PREFERRED.index(build.system)):
        if build.system == "make" and not build.option:  # it only calls other makefiles
            below = [each for each in makes if _lies_below(each.path, [build.path])]
            if not below:
                continue
            build = replace(below[0], path=build.path)
        by_folder.setdefault(build.folder, build)
    paths = [build.path for build in by_folder.values()]
    return (build for build in by_folder.values() if not _lies_below(build.path, paths))
