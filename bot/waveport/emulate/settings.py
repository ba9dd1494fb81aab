"""What the stand-ins of one run are told. They start for every file, so this imports little."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

NOT_EMULATED_STATUS = 97
RENAMED_BY_HIPIFY = "__CUDACC__"  # to __HIPCC__, so only the compiler of kernels has it
SITE = Path(__file__).with_name("site")  # for the project's own Python


@dataclass(frozen=True)
class Settings:
    target: str | None  # None for NVIDIA's GPU
    rocm: tuple[int, int]
    hip: str | None  # the versions that torch reports
    cuda: str | None
    macros: dict[str, str | None]  # that the vendor's build would add; None undefines
    host_macros: dict[str, str | None]  # and those that it gives to files without kernels
    guessed_macros: list[str]  # those of them that only the project's guards suggest
    identity: str  # of the emulator and g++
    cache: str
    toolkit: str
    runtime: str  # the emulator as a shared library
    host_includes: list[str]
    original: str
    copy: str
    state: str  # a folder that lasts as long as the run
    log: str
    path: str  # without the stand-ins
    setup_scripts: list[str]
    test_seconds: float

    def write(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self)), encoding="ascii")

    @classmethod
    def read(cls, path: Path) -> "Settings":
        return cls(**json.loads(path.read_bytes()))

    def record(self, kind: str, text: str) -> None:
        """Adds a line to the emulator's log."""
        line = json.dumps({"kind": kind, "pid": os.getpid(), "text": text})
        with Path(self.log).open("ab", buffering=0) as file:
            file.write(f"{line}\n".encode())

    def shown(self, path: Path) -> str:
        """As the user knows it."""
        path = path.absolute()
        return (
            os.fspath(path.relative_to(self.copy)) if path.is_relative_to(self.copy) else path.name
        )
