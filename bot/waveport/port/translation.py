"""One pass over a set of files: every rewrite that they need, and what no rewrite can do."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from waveport.findings import Finding, Severity
from waveport.port import collectives, names, support, warp_size
from waveport.port.code import Code, reached
from waveport.port.collectives import Call, Reach
from waveport.port.result import Leftover
from waveport.port.rewrites import Rewrite, compatible, fixes
from waveport.port.widths import keeping_warps
from waveport.source.limits import Deadline, UnanalysableError
from waveport.source.project import Project
from waveport.source.unit import Unit

# The translation does these jobs itself, and more thoroughly.
_SUPERSEDED = frozenset({"cuda-api-name", "cuda-arch-guard", "func-pointer-cast"})


class Translation:
    def __init__(
        self,
        project: Project,
        codes: Mapping[str, Code],
        roots: Sequence[str],
        findings: Mapping[str, Sequence[Finding]],
    ) -> None:
        self._project = project
        self._codes = codes
        self._findings = findings
        self._units: dict[str, Unit | None] = {}
        closures = [reached(codes, root) for root in roots]
        self._in_warps = keeping_warps(closures, findings)
        declared = {path: names.own_names(code) for path, code in codes.items()}
        for path, code in codes.items():
            if warp_size.declares_warp_size(code):
                declared[path].add("warpSize")
        # A header may use what its includer has declared.
        self._own: dict[str, set[str]] = {path: set() for path in codes}
        for closure in closures:
            own = set[str]().union(*(declared[code.path] for code in closure))
            for code in closure:
                self._own[code.path] |= own

    def rewrites(self, path: str, renamed: Collection[str]) -> list[Rewrite]:
        """Those that can be applied together. `renamed` has the files that become `.hip`."""
        code, own = self._codes[path], self._own[path]
        wanted = [
            *fixes(f for f in self.findings(path) if self._is_wanted_fix(f)),
            *code.guard_rewrites,
            *self._lanes(code),
            *names.renamed_headers(code, renamed),
            *names.renamed_names(code, own),
        ]
        chosen = compatible(wanted).get(path, [])
        headers = {i: new for i in code.includes if (new := names.renamed_header(i))}
        return compatible([*support.preamble(code, chosen, headers), *chosen]).get(path, [])

    def findings(self, path: str) -> list[Finding]:
        """Without those that warps of 32 answer, and those in our own support code."""
        code = self._codes[path]
        ours = [(span.line, code.file.line_of(span.end)) for span in code.support.values()]
        return [
            finding
            for finding in self._findings.get(path, ())
            if not any(first <= finding.at.line <= last for first, last in ours)
            if finding.rule != "warp-size-constant" or path not in self._in_warps
        ]

    def leftovers(self, path: str) -> Iterator[Leftover]:
        """What the scanner does not report."""
        code = self._codes[path]
        reported = {f.at.line for f in self.findings(path) if f.severity is not Severity.NOTE}
        for span in names.untranslated(code, self._own[path]):
            if span.line not in reported:
                title = f"`{span.code}` was not translated"
                hint = "If the name is NVIDIA's, find HIP's own or compile it out on HIP."
                yield Leftover(path, span.line, "cuda-api-name", Severity.HIGH, title, hint)
        for name, span in code.switches.items():
            if name not in self._project.policy.defines:
                title = f"The AMD build must define `{name}`"
                hint = "Without it this test picks NVIDIA's branch, which was left as it is."
                yield Leftover(path, span.line, "build-macro", Severity.MEDIUM, title, hint)

    def _is_wanted_fix(self, finding: Finding) -> bool:
        if finding.rule in _SUPERSEDED:
            return False
        widens = finding.about_wave_width and finding.rule != "mask-in-maskless-call"
        return not widens or finding.at.path not in self._in_warps

    def _lanes(self, code: Code) -> Iterator[Rewrite]:
        own = self._own[code.path]
        if code.path in self._in_warps:
            for call in collectives.calls(code, own):
                yield from collectives.ported(code, call, Reach.WARP)
            yield from warp_size.pinned(code, "warpSize" in own)
            return
        narrow = {
            line
            for finding in self._findings.get(code.path, ())
            if finding.rule == "sync-mask-32bit"
            for place in (finding.at, *finding.causes)
            if place.path == code.path
            for line in range(place.line, place.end_line + 1)
        }
        for call in collectives.calls(code, own):
            is_wide = call.mask is None or call.mask.code == "__activemask()"
            if not is_wide and (call.has_narrow_literal or call.name.line in narrow):
                yield from collectives.ported(code, call, self._reach(call))

    def _reach(self, call: Call) -> Reach:
        """Of a call with a 32-bit mask, in a file that follows the hardware's width."""
        unit = self._unit(call.name.file.path)
        if not unit or not call.mask:
            return Reach.WAVE
        try:
            function = unit.view.function_at(call.name.start)
            if function and unit.trace_of(function).logical_warps:
                return Reach.WARP
            is_full = call.names_every_lane or unit.value_of(call.mask).number in (-1, 2**32 - 1)
        except (UnanalysableError, RecursionError):
            return Reach.WAVE
        # Some of 32 lanes can only mean some of a warp.
        is_vote = "shfl" not in call.intrinsic
        return Reach.WARP if is_vote and not is_full else Reach.WAVE

    def _unit(self, path: str) -> Unit | None:
        if path not in self._units:
            target = max(self._project.policy.targets, key=lambda target: target.wavefront)
            try:
                self._units[path] = self._project.unit(path, target, Deadline())
            except (UnanalysableError, RecursionError):
                self._units[path] = None
        return self._units[path]
