"""The copy of a project in which one width builds and tests."""

import fcntl
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import accumulate, chain, count
from pathlib import Path

from waveport.cache import digest
from waveport.emulate.settings import SITE
from waveport.trees.git import GitError, Repository

MAX_BYTES = 4 * 2**30
MAX_FILES = 200_000
MAX_IGNORED_BYTES = 256 * 2**20  # of one file or folder, such as of data sets or checkpoints

_BUILD_FILE = re.compile(
    r"(?i:(gnu)?makefile.*|make\..*)|CMake\w+\.(txt|json)|.*\.(mk|mak|make|cmake|sh|inc)|setup\.py"
)
_PATH_START = rb"(?:(?<![\w.}/)])|(?<=-[IL])|(?<=-isystem))"
_TOOLKIT_ROOT = rb"/(?:usr/local/cuda|opt/cuda|opt/rocm)(?:-\d[\d.]*)?(?![\w.-])"
_SYSTEM_COMPILER = rb"/usr(?:/local)?(?=/bin/(?:nvcc|hipcc)\b)"
_VENDOR_PATH = re.compile(b"%s(?:%s|%s)" % (_PATH_START, _TOOLKIT_ROOT, _SYSTEM_COMPILER))
_FOR_A_GPU = re.compile(rb"nv_fatbin|hip_fatbin|libcudart|libamdhip64|\0(?:cuda|hip)Malloc\0")
_NEVER_COPIED = {".git", "__pycache__", "CMakeCache.txt", "CMakeFiles", ".pytest_cache"}
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


class TooLargeError(Exception):
    pass


@contextmanager
def claim_slot(name: str) -> Iterator[Path]:
    """An empty folder. Objects hold the paths of their sources, so a project gets the same again.

    It lies with the temporary files, as tools look for their settings in every folder above it.
    """
    with tempfile.TemporaryDirectory(prefix="waveport-") as fresh:
        home = Path(fresh).resolve().with_name(f"waveport-emulate-{os.getuid()}")
        home.mkdir(mode=stat.S_IRWXU, exist_ok=True)
        status = home.lstat()
        if (status.st_uid, status.st_mode) != (os.getuid(), stat.S_IFDIR | stat.S_IRWXU):
            home = Path(fresh).resolve()  # somebody else made it
        for number in count():
            slot = home / f"{digest(name)[:8]}-{number}"
            with slot.with_suffix(".lock").open("w") as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    continue
                remove(slot)
                try:
                    yield slot
                finally:
                    remove(slot)
                return


def remove(folder: Path) -> None:
    for parent, folders, _ in os.walk(folder):  # a build may have left some without write access
        for each in (Path(parent, name) for name in folders):
            if not each.is_symlink():
                each.chmod(stat.S_IRWXU)
    shutil.rmtree(folder, ignore_errors=True)


def _is_environment(folder: Path) -> bool:
    return folder.name == "node_modules" or any((folder / n).exists() for n in _ENVIRONMENT_MARKS)


def _ignored(root: Path) -> list[Path]:
    if not (root / ".git").exists():
        return []
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    with suppress(GitError):
        names = Repository(root).run("ls-files", *options).split(b"\0")[:-1]
        paths = {Path(os.fsdecode(name)) for name in names}
        return sorted(path for path in paths if paths.isdisjoint(path.parents))
    return []


def _is_large(path: Path) -> bool:
    """An environment is linked to and a build folder emptied, so neither costs anything."""
    if path.is_symlink() or _is_environment(path) or (path / "CMakeCache.txt").exists():
        return False
    sizes = (each.lstat().st_size for each in chain([path], path.rglob("*")))
    return any(total > MAX_IGNORED_BYTES for total in accumulate(sizes))


@dataclass
class Contents:
    """What a copy gets. Paths are relative to `root`."""

    root: Path
    folders: list[Path] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    links: dict[Path, str] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)  # what a failing command may have missed

    @classmethod
    def of(cls, root: Path, own: Collection[Path]) -> "Contents":
        """Without waveport's `own` folders, and without what git ignores if that is large.

        Raises `TooLargeError`.
        """
        large = [path for path in _ignored(root) if _is_large(root / path)]
        contents, pending, size = cls(root), [Path()], 0
        contents.left_out += (
            f"The copy lacks {path}, which git ignores and which is large. To use it, move it out"
            " of the project and link to it."
            for path in large
        )
        own = {*own, *(root / path for path in large)}
        while pending:
            folder = pending.pop()
            for entry in sorted((root / folder).iterdir()):
                path = folder / entry.name
                if entry.name in _NEVER_COPIED or entry in own:
                    continue
                if entry.is_symlink():
                    contents.links[path] = os.fspath(entry.readlink())
                elif entry.is_dir():
                    pending += contents._add_folder(path)
                elif entry.is_file() and os.access(entry, os.R_OK):
                    contents.files.append(path)
                    size += entry.stat().st_size
            if size > MAX_BYTES or len(contents.files) > MAX_FILES:
                raise TooLargeError(
                    f"{root} holds more than {MAX_BYTES // 2**30} GiB or {MAX_FILES:,} files, which"
                    " is too much to copy: run this in a fresh checkout"
                )
        return contents

    def _add_folder(self, path: Path) -> list[Path]:
        """Those still to be read."""
        folder = self.root / path
        if not os.access(folder, os.R_OK | os.X_OK):
            return []
        if _is_environment(folder):
            self.links[path] = os.fspath(folder)
            return []
        self.folders.append(path)
        if (folder / "CMakeCache.txt").exists() and not (folder / "CMakeLists.txt").exists():
            self.left_out.append(
                f"{path} was configured for your own tree, so the copy has it empty. Let the"
                " command run cmake too."
            )
            return []
        return [path]

    def copy_to(self, copy: Path, toolkit: Path) -> None:
        copy.mkdir(parents=True)
        for path in self.folders:
            (copy / path).mkdir()
        for path in self.files:
            self._copy_file(self.root / path, copy / path, copy, toolkit)
        for path, target in self.links.items():
            (copy / path).symlink_to(self._link_target(path, target, copy))
        if (self.root / ".git").exists():
            self._share_history(copy)

    def redirect(self, text: bytes, copy: Path, toolkit: Path) -> bytes:
        """Paths into the project lead into the copy, and those of a toolkit to the stand-ins.

        A PYTHONPATH of the project's own keeps the folder that gives torch its device.
        """
        inside = re.escape(os.fsencode(self.root)) + rb"(?![\w.-])"
        text = re.sub(_PATH_START + inside, lambda _: os.fsencode(copy), text)
        text = re.sub(rb"\bPYTHONPATH=", lambda own: own[0] + os.fsencode(f"{SITE}:"), text)
        return _VENDOR_PATH.sub(lambda _: os.fsencode(toolkit), text)

    def _copy_file(self, source: Path, destination: Path, copy: Path, toolkit: Path) -> None:
        with source.open("rb") as file:
            is_built = file.read(7).startswith((b"\x7fELF", b"!<arch>"))
        if is_built and _FOR_A_GPU.search(source.read_bytes()):
            return
        if _BUILD_FILE.fullmatch(source.name):
            destination.write_bytes(self.redirect(source.read_bytes(), copy, toolkit))
        else:
            shutil.copyfile(source, destination)
        status = source.stat()
        destination.chmod(stat.S_IMODE(status.st_mode) | stat.S_IWUSR)
        modified = 1 if is_built else status.st_mtime_ns  # Make then builds it anew, if it can
        os.utime(destination, ns=(modified, modified))

    def _link_target(self, path: Path, target: str, copy: Path) -> Path:
        leads_to = Path(os.path.normpath((self.root / path).parent / target))
        if leads_to == self.root / path or not leads_to.is_relative_to(self.root):
            return leads_to
        return copy / leads_to.relative_to(self.root)

    def _share_history(self, copy: Path) -> None:
        """For a build that asks git for its version. It can change nothing of the original's."""
        draft = copy.with_name(f"{copy.name}.git")
        with suppress(GitError):
            cloning = ("clone", "--quiet", "--shared", "--no-checkout", "--template=")
            Repository(self.root).run(*cloning, ".", os.fspath(draft))
            (draft / ".git").rename(copy / ".git")
            Repository(copy).run("read-tree", "HEAD")
