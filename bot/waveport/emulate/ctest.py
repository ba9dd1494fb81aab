"""Reads the log that CTest leaves in a build folder, however it was started."""

import re
from dataclasses import dataclass
from pathlib import Path

from waveport.results import TEXT_CHARACTERS

_TEST = re.compile(
    r"^(\d+)/\d+ Test: ([^\n]*)\nCommand: ([^\n]*)\n.*?^Output:\n-+\n(.*?)<end of output>",
    re.MULTILINE | re.DOTALL,
)


@dataclass(frozen=True)
class CTest:
    name: str
    words: list[str]
    passed: bool
    output: str


def read_ctests(copy: Path) -> list[CTest]:
    tests = []
    for log in sorted(copy.rglob("Testing/Temporary/LastTest.log")):
        failures = log.with_name("LastTestsFailed.log")
        failed = failures.read_text(errors="replace").splitlines() if failures.exists() else []
        for number, name, command, output in _TEST.findall(log.read_text(errors="replace")):
            words = re.findall(r'"(.*?)"(?= "|$)', command)
            said = output.strip()[-TEXT_CHARACTERS // 2 :]
            tests.append(CTest(name, words, f"{number}:{name}" not in failed, said))
    return tests
