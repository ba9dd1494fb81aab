"""Which of the scanner's findings a compiler error bears out."""

import re
from collections.abc import Iterable

from waveport.build.diagnostics import Diagnostic
from waveport.build.sides import BuildSides
from waveport.findings import Finding, Severity
from waveport.scan import scan


class Findings:
    """Those in the files that errors lead through."""

    def __init__(self, sides: BuildSides, errors: Iterable[Diagnostic]) -> None:
        paths = {place.path for error in errors for place in error.trail}
        found = scan(sides.head, sorted(filter(sides.is_own, paths))).findings
        self._by_path: dict[str, list[Finding]] = {}
        for finding in found:
            if finding.compiler_says and finding.severity is not Severity.NOTE:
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
                if (on_its_line or in_its_kernel) and re.search(finding.compiler_says, said):
                    return finding
        return None
