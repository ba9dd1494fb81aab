"""What a repository asks of the scanner. Plain data, so a scan with no config file starts fast."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from waveport.findings import Severity
from waveport.vendors.targets import MI300X, Target


@dataclass(frozen=True)
class Policy:
    targets: tuple[Target, ...] = (MI300X,)
    rocm: tuple[int, int] = (7, 0)  # the oldest release supported
    defines: Mapping[str, str] = field(default_factory=dict)
    severities: Mapping[str, Severity | None] = field(default_factory=dict)  # None: switched off
    exclude: tuple[str, ...] = ()  # globs, relative to the tree's root
    fail_on: Severity | None = None
