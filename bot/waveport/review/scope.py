"""The part of a tree that the user asked about."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scope:
    """What lies outside is still context."""

    folders: tuple[str, ...] = ("",)  # "" is the root
    named: tuple[str, ...] = ()  # files that are scanned whatever their suffix or exclusion
    with_notes: bool = True

    def covers(self, path: str) -> bool:
        return path in self.named or any(not f or path.startswith(f"{f}/") for f in self.folders)


EVERYTHING = Scope()
