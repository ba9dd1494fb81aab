"""ROCm's headers from Debian's archive, through a private apt that checks the signatures.

Stable releases of Debian have a ROCm that is too old, so the development suites are read. Their
versions move, which is why they are chosen here and not pinned.
"""

import os
import platform
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from waveport.build.install.clients import InstallError, call
from waveport.vendors.macros import Release
from waveport.vendors.rocm_packages import HIP, ROCM_LIBRARIES

OLDEST_RELEASE = (6, 2)
MIRROR_SETTING = "WAVEPORT_DEBIAN_MIRROR"
KEYRING_SETTING = "WAVEPORT_DEBIAN_KEYRING"

_DEBIAN_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_DEBIAN_SUITES = ("sid main", "experimental main")
_UBUNTU_KEYRING = "/usr/share/keyrings/ubuntu-archive-keyring.gpg"
_UBUNTU_SUITES = ("devel universe",)
# The machine's own settings still give the proxy, but its hooks and its state stay untouched.
_CONFIGURATION = """\
Dir::Etc::sourcelist "{home}/sources.list";
Dir::Etc::sourceparts "{home}/none";
Dir::Etc::preferences "{home}/none/preferences";
Dir::Etc::preferencesparts "{home}/none";
Dir::State::lists "{home}/lists";
Dir::State::status "{home}/status";
Dir::Cache "{home}/cache";
APT::Default-Release "";
APT::Get::AllowUnauthenticated "false";
Acquire::AllowInsecureRepositories "false";
Acquire::Languages "none";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
"""


@dataclass(frozen=True)
class Mirror:
    address: str
    keyring: str
    suites: tuple[str, ...]  # each with its component; only the first must exist


class Apt:
    """An apt whose whole state lies in `home`."""

    def __init__(self, home: Path) -> None:
        self._home = home
        for folder in ("none", "lists/partial", "cache/archives/partial", "downloads"):
            (home / folder).mkdir(parents=True)
        (home / "status").touch()
        (home / "apt.conf").write_text(_CONFIGURATION.format(home=home))

    def read(self, mirror: Mirror) -> None:
        """Fetches the lists of packages. One that the keyring does not vouch for is refused."""
        lines = [f"deb [signed-by={mirror.keyring}] {mirror.address} {s}\n" for s in mirror.suites]
        for count in range(len(lines), 0, -1):
            (self._home / "sources.list").write_text("".join(lines[:count]))
            try:
                self._call("apt-get", "update", "-qq", "--error-on=any")
                return
            except InstallError:
                if count == 1:
                    raise

    def versions(self, packages: Iterable[str]) -> dict[str, list[str]]:
        """Of those that are offered, the newest first."""
        offered: dict[str, list[str]] = {}
        for line in self._call("apt-cache", "madison", *packages).splitlines():
            name, version, _ = map(str.strip, line.split("|"))
            offered.setdefault(name, []).append(version)
        return offered

    def unpack(self, packages: dict[str, str], folder: Path) -> None:
        """apt holds each download against the checksum in the signed list."""
        downloads = self._home / "downloads"
        self._call("apt-get", "download", "-qq", *map("=".join, packages.items()))
        for archive in sorted(downloads.iterdir()):
            call(["dpkg-deb", "--extract", archive, folder])

    def _call(self, program: str, *arguments: str) -> str:
        command = [program, "-c", str(self._home / "apt.conf"), *arguments]
        return call(command, folder=self._home / "downloads")


def open_archive(home: Path) -> Apt:
    """The first mirror that answers with a valid signature. Raises `InstallError`."""
    if not all(map(shutil.which, ("apt-get", "apt-cache", "dpkg-deb"))):
        raise InstallError("ROCm's headers come from Debian's archive, and this system has no apt")
    apt = Apt(home)
    trouble = InstallError(f"this system names no mirror of Debian: set {MIRROR_SETTING} to one")
    for mirror in _mirrors():
        try:
            apt.read(mirror)
            return apt
        except InstallError as error:
            trouble = InstallError(
                f"{error}. Set {MIRROR_SETTING} to a mirror that has Debian's suite sid,"
                f" and {KEYRING_SETTING} to a current keyring of Debian's archive"
            )
    raise trouble


def choose_versions(offered: dict[str, list[str]], wanted: tuple[int, ...]) -> dict[str, str]:
    """One release of HIP whose number starts with `wanted`, and the libraries that suit it."""
    releases = {release_of(version) for version in offered.get(HIP.debian, ())}
    usable = [each for each in releases if each >= OLDEST_RELEASE and each[: len(wanted)] == wanted]
    if not usable:
        asked = ".".join(map(str, wanted)) or "{}.{} or newer".format(*OLDEST_RELEASE)
        there = ", ".join("{}.{}".format(*each) for each in sorted(releases)) or "none"
        raise InstallError(f"the archive has no headers of ROCm {asked}; it has {there}")

    def libraries_with(release: Release) -> int:
        lists = (offered.get(package.debian, ()) for package in ROCM_LIBRARIES)
        return sum(release in map(release_of, versions) for versions in lists)

    # A new HIP arrives before the libraries that were built for it.
    release = max(usable, key=lambda each: (libraries_with(each), each))

    def distance(version: str) -> tuple[int, int]:
        major, minor = release_of(version)
        return abs(major - release[0]), abs(minor - release[1])

    return {name: min(versions, key=distance) for name, versions in offered.items()}


def release_of(version: str) -> Release:
    numbers = re.match(r"(?:\d+:)?(\d+)\.(\d+)", version)
    return (int(numbers[1]), int(numbers[2])) if numbers else (0, 0)


def _mirrors() -> Iterator[Mirror]:
    keyring = os.environ.get(KEYRING_SETTING)
    if named := os.environ.get(MIRROR_SETTING):
        yield Mirror(named, keyring or _DEBIAN_KEYRING, _DEBIAN_SUITES)
        return
    system: dict[str, str] = {}
    with suppress(OSError):
        system = platform.freedesktop_os_release()
    is_ubuntu = "UBUNTU_CODENAME" in system
    ours = {system.get("UBUNTU_CODENAME") or system.get("VERSION_CODENAME")}
    ours |= {"oldstable", "stable", "testing", "unstable", "sid"}
    fields = "$(RELEASE) $(COMPONENT) $(REPO_URI)"
    listed = call(["apt-get", "indextargets", "--no-release-info", "--format", fields])
    for line in dict.fromkeys(listed.splitlines()):
        suite, component, address = line.split(" ", 2)
        if suite in ours and component == "main" and is_ubuntu:
            yield Mirror(address, keyring or _UBUNTU_KEYRING, _UBUNTU_SUITES)
        elif suite in ours and component == "main":
            yield Mirror(address, keyring or _DEBIAN_KEYRING, _DEBIAN_SUITES)
