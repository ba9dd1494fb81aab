"""Which of the scanner's findings a compiler error bears out."""

import re
from collections.abc import Iterable

from waveport.build.diagnostics import Diagnostic
from waveport.build.sides import BuildSides
from waveport.findings import Finding, Severity
from waveport.scan import scan

_UNKNOWN = r"undeclared|unknown type|no (member|template|type) named|incomplete type"
_STOPS = r"static assertion|^\"|^[A-Z]|#error"  # an #error is in its author's words
# Sharing a line is not enough: the compiler must say what the rule foretells.
_FORETOLD = {
    "async-copy-or-cluster": _UNKNOWN,
    "cuda-api-name": _UNKNOWN,
    "cuda-arch-guard": rf"{_UNKNOWN}|{_STOPS}",
    "cuda-version-guard": rf"{_UNKNOWN}|{_STOPS}",
    "dynamic-parallelism": r"reference to __(global|host)__",
    "func-pointer-cast": r"no matching function|cannot initialize",
    "inline-ptx": r"\basm\b|assembly|constraint",
    "missing-intrinsic": rf"{_UNKNOWN}|no matching function",
    "removed-hip-macro": rf"{_UNKNOWN}|{_STOPS}",
    "shared-memory-limit": r"local memory",
    "sync-mask-32bit": r"mask must be",
    "texture-unsupported": rf"{_UNKNOWN}|unavailable|texture|image",
    "unsupported-api": _UNKNOWN,
    "vector-operator-clash": r"ambiguous|redefinition",
    "warp-size-constant": r"static assertion",
    "warp-size-not-constant": r"constant|warpSize|variable.length|reference to __device__",
    "wmma-api": rf"{_UNKNOWN}|expected namespace",
}


class Findings:
    """Those in the files that errors lead through."""

    def __init__(self, sides: BuildSides, errors: Iterable[Diagnostic]) -> None:
        paths = {place.path for error in errors for place in error.trail}
        found = scan(sides.head, sorted(filter(sides.is_own, paths))).findings
        self._by_path: dict[str, list[Finding]] = {}
        for finding in found:
            if finding.rule in _FORETOLD and finding.severity is not Severity.NOTE:
                self._by_path.setdefault(finding.at.path, []).append(finding)

    def confirmed_by(self, error: Diagnostic) -> Finding | None:
        said = f"{error.message} in assembly" if error.in_assembly else error.message
        for place in () if error.missing_header else error.trail:
            for finding in self._by_path.get(place.path, ()):
                places = (at for at in (finding.at, *finding.causes) if at.path == place.path)
                on_its_line = any(at.line <= place.line <= at.end_line for at in places)
                # The limit on LDS is reported at the kernel's name, not at its arrays.
                name = re.escape(finding.function)
                in_its_kernel = name and re.search(rf"exceeds limit.* in '(.*\W)?{name}\b", said)
                if (on_its_line or in_its_kernel) and re.search(_FORETOLD[finding.rule], said):
                    return finding
        return None
