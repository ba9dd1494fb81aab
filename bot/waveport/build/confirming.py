"""Which of the scanner's findings the compiler's errors and warnings bear out."""

import re
from collections.abc import Iterable, Sequence

from waveport.build.diagnostics import Diagnostic, Place
from waveport.build.sides import BuildSides
from waveport.build.warnings import Hazard
from waveport.cpp.limits import UnanalysableError
from waveport.findings import Finding, Location, Severity
from waveport.rules.catalogue import RULES
from waveport.rules.rule import Rule
from waveport.scan import scan


class Findings:
    """A file is scanned once it is asked about."""

    def __init__(self, sides: BuildSides) -> None:
        self._sides = sides
        self._by_path: dict[str, list[Finding]] = {}

    def within(self, paths: Iterable[str]) -> list[Finding]:
        """Without the notes."""
        own = list(filter(self._sides.is_own, dict.fromkeys(paths)))
        if new := [path for path in own if path not in self._by_path]:
            self._by_path |= {path: [] for path in new}
            for finding in scan(self._sides.head, new).findings:
                if finding.severity is not Severity.NOTE and finding.at.path in new:
                    self._by_path[finding.at.path].append(finding)
        return [finding for path in own for finding in self._by_path[path]]

    def confirmed_by(self, error: Diagnostic) -> Finding | None:
        """Sharing a line is not enough: the compiler must say what the rule foretells."""
        said = f"{error.message} in assembly" if error.in_assembly else error.message
        # Most patterns would match the name of some header.
        said = said.replace(error.missing_header, "") if error.missing_header else said
        for place in error.trail:
            for finding in self.within([place.path]):
                places = (at for at in (finding.at, *finding.causes) if at.path == place.path)
                on_its_line = any(at.line <= place.line <= at.end_line for at in places)
                # The limit on LDS is reported at the kernel's name, not at its arrays.
                name = re.escape(finding.function)
                in_its_kernel = name and re.search(rf"exceeds limit.* in '(.*\W)?{name}\b", said)
                is_foretold = finding.compiler_says and re.search(finding.compiler_says, said)
                if (on_its_line or in_its_kernel) and is_foretold:
                    return finding
        return None

    def rule_of(self, hazard: Hazard) -> Rule | None:
        return next((rule for rule in RULES.values() if rule.compiler_warns is hazard.kind), None)

    def silences(self, hazard: Hazard, places: Sequence[Place]) -> bool:
        """Whether the project has made its rule a note or less, or ignores it at such a place."""
        rule, project = self.rule_of(hazard), self._sides.head
        if rule is None:
            return False
        if project.policy.severities.get(rule.id, rule.severity) in (None, Severity.NOTE):
            return True
        try:
            files = [project.files.directives(place.path).file for place in places]
        except UnanalysableError:
            return False
        lines = (Location(path, line, 1, line, 1, "") for path, line in places)
        return any(file.silences(rule.id, at) for file, at in zip(files, lines, strict=True))
