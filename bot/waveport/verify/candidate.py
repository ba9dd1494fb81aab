"""An edit that asks to pass the gate, and copies of the project with and without it."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from waveport.checks.sources import Checkout
from waveport.verify.project_build import ProjectBuild

if TYPE_CHECKING:
    from waveport.runner.declared import Command


@dataclass(frozen=True)
class Candidate:
    edits: Mapping[str, bytes]  # by path in the base's tree
    sources: Sequence[str]  # what a compiler is given, to see the edits
    originals: Mapping[str, str] = field(default_factory=dict)  # a moved source's path in the base
    builds: Sequence[ProjectBuild] = ()
    needs_no_translator: bool = False  # unless PyTorch builds it
    commands: Sequence["Command"] = ()  # the tests that waveport.toml has the emulator run

    def original(self, source: str) -> str:
        return self.originals.get(source, source)


@contextmanager
def copy_of(base: Checkout, paths: Iterable[str], edits: Mapping[str, bytes]) -> Iterator[Path]:
    """A folder with these files and all links, and then the edits. A build may change it."""
    top, links = base.top, base.project.tree.links()
    inner = dict(_inner_links(top.resolve(), links))
    paths = [*paths, *(link for link in links if link not in inner)]
    depth = max((path.split("/").count("..") for path in (*paths, *edits)), default=0)
    with tempfile.TemporaryDirectory(prefix="waveport-", ignore_cleanup_errors=True) as scratch:
        copy = Path(scratch).resolve().joinpath(*["outer"] * depth, top.name or "project")
        copy.mkdir(parents=True)
        for path in (*paths, *inner, *edits):
            (copy / path).parent.mkdir(parents=True, exist_ok=True)
        for path in paths:
            if os.path.isfile(top / path):  # noqa: PTH113, as Path's raises without permission
                with suppress(FileNotFoundError, PermissionError):
                    shutil.copy(top / path, copy / path)  # so that no link leads out of the copy
        for path, target in inner.items():
            with suppress(FileExistsError):
                (copy / path).symlink_to(copy / target)
        for path, content in edits.items():
            (copy / path).unlink(missing_ok=True)
            (copy / path).write_bytes(content)
        yield copy


def _inner_links(top: Path, links: Iterable[str]) -> Iterator[tuple[str, Path]]:
    for link in links:
        if (target := Path(os.path.realpath(top / link))).is_relative_to(top):
            yield link, target.relative_to(top)
