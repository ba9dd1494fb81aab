"""What was asked of a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

DEFAULT_BUDGET_SECONDS = 300.0


class OptionError(Exception):
    """A flag names something that the configuration does not have, or does not allow."""


@dataclass(frozen=True)
class Options:
    base: str | None = None
    everything: bool = False  # also the checks that the change cannot affect
    names: tuple[str, ...] = ()
    case: str | None = None
    timing: str | None = None
    build: bool = True
    bench: bool = True
    infer: bool = False
    infer_within: Path | None = None  # an absolute path; by default the folder of waveport.toml
    reference: bool = True
    overrides: Mapping[str, str] = field(default_factory=dict)
    tune: bool = False
    budget: float = DEFAULT_BUDGET_SECONDS
    prefix: tuple[str, ...] = ()
    simulated: bool = False
    dump: Path = Path("waveport-dumps")
