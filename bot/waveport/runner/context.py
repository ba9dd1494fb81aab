"""What every entry of one run shares."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from waveport.checks.options import Options
from waveport.checks.sources import Checkout
from waveport.config import Config
from waveport.results import Backend, Device
from waveport.runner.baseline import Baseline

_WITHOUT_AN_NVIDIA_GPU = "sm_80"


@dataclass(frozen=True)
class Context:
    root: Path  # the folder of waveport.toml
    work: Path  # deleted when the run ends
    config: Config
    options: Options
    baseline: Baseline | None
    backend: Backend
    device: Device | None
    no_device: str | None  # why the back end cannot run

    @cached_property
    def checkout(self) -> Checkout:
        return Checkout.at(self.root, self.config.policy)

    @property
    def architecture(self) -> str:
        """What to build for."""
        if self.device and self.device.architecture:
            return self.device.architecture
        return _WITHOUT_AN_NVIDIA_GPU if self.backend == "cuda" else self.config.targets[0]
