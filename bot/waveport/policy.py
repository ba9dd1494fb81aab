"""What a repository asks of the scanner. Plain data, so a scan with no config file starts fast."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from waveport.findings import Severity
from waveport.vendors.targets import MI300X, Target


@dataclass(frozen=True)
class Policy:
    targets: tuple[Target, ...] = (MI300X,)
    rocm: tuple[int, int] = (7, 0)  # the oldest release supported
    defines: Mapping[str, str] = field(default_factory=dict)
    severities: Mapping[str, Severity | None] = field(default_factory=dict)  # None: switched off
    exclude: tuple[str, ...] = ()  # globs, relative to the tree's root
    include: tuple[str, ...] = ()  # globs of files that AMD builds, whatever else says
    runner_paths: tuple[str, ...] = ()  # globs of further changes that start a run
    fail_on: Severity | None = None
    folder: str = ""  # of waveport.toml, ending in a slash; the paths below are relative to it
    compile_commands: str | None = None
    include_folders: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()

    def below(self, folder: str) -> "Policy":
        """For a tree in which waveport.toml lies in `folder`, which is "" or ends in a slash."""

        def moved(patterns: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(_below(folder, pattern) for pattern in patterns)

        return replace(
            self,
            folder=folder,
            exclude=moved(self.exclude),
            include=moved(self.include),
            runner_paths=moved(self.runner_paths),
        )


def _below(folder: str, pattern: str) -> str:
    if not folder:
        return pattern
    anywhere = "" if "/" in pattern.rstrip("/") else "**/"
    return folder + anywhere + pattern.removeprefix("./").removeprefix("/")
