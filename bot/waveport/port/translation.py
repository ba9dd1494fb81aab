"""One pass over a set of files: every rewrite that they need, and what no rewrite can do."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice

from waveport.cpp.text import Span
from waveport.findings import Assumption, Finding, Severity
from waveport.port import (
    calls,
    collectives,
    cuda_tests,
    groups,
    headers,
    intrinsics,
    names,
    support,
    warp_size,
)
from waveport.port.code import Code, reached
from waveport.port.collectives import CollectiveCall, Reach
from waveport.port.result import Leftover
from waveport.port.rewrites import Rewrite, compatible, fixes
from waveport.port.surroundings import BUILD_WIDTH, surroundings
from waveport.port.wide_code import WideCode
from waveport.port.widths import has_lane_code, keeping_warps
from waveport.project.project import Project
from waveport.rules.nvidia_only.cuda_api_name import cuda_api_name

_JUDGED_AS_CUDA = frozenset({"__launch_bounds__", *intrinsics.STAND_INS})
_PYTORCH_CUDA = ("ATen/cuda/", "c10/cuda/")
_HALF_SWITCH = "HIPBLAS_USE_HIP_HALF"
_HALF_GEMMS = ("hipblasHgemm", "hipblasHgemmBatched", "hipblasHgemmStridedBatched")


def depending_on_findings(codes: Mapping[str, Code], roots: Sequence[str]) -> set[str]:
    """The files that must be scanned before they are translated. Others can be fixed after."""
    in_warps = keeping_warps([reached(codes, root) for root in roots], {})
    return {
        path
        for path, code in codes.items()
        if not code.words.isdisjoint(_JUDGED_AS_CUDA)
        or not code.tested.isdisjoint(cuda_tests.NUMBERED)
        or (has_lane_code(code) and (code.is_hip or path not in in_warps))
    }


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
        self._wide = WideCode(project)
        closures = [reached(codes, root) for root in roots]
        self._in_warps = keeping_warps(closures, findings)
        self._around = surroundings(closures)

    def rewrites(self, path: str, moved: Collection[str]) -> list[Rewrite]:
        """Those that can be applied together. `moved` has the files that become `.hip`."""
        code, around = self._codes[path], self._around[path]
        wanted = [
            *fixes(f for f in self.findings(path) if self._is_wanted_fix(code, f)),
            *code.guard_rewrites,
            *self._lanes(code),
            *headers.renamed(code, moved, around.keeps_libcudacxx),
            *names.renamed_names(code, around.own),
            *calls.joined_launches(code),
            *intrinsics.dropped_register_limits(code, around.own.everywhere),
            *intrinsics.guarded_vector_operators(code),
        ]
        if around.is_cuda:
            wanted += intrinsics.overloads(code, around.floats, around.own.everywhere)
            wanted += groups.ported(code, around.group_namespaces)
        chosen = compatible(wanted).get(path, [])
        preamble = support.preamble(
            code,
            chosen,
            headers.new_names(code, around.keeps_libcudacxx),
            wants_runtime=path in moved or around.lacks_runtime,
            definitions=self._definitions(around.switches) if path in moved else {},
        )
        return compatible([*preamble, *chosen]).get(path, [])

    def _definitions(self, switches: Collection[str]) -> dict[str, str]:
        """What makes a new `.hip` file take the project's AMD branches in any build."""
        lines = {name: f"#define {name} 1\n" for name in sorted(switches) if name != BUILD_WIDTH}
        widths = {target.wavefront for target in self._project.policy.targets}
        if BUILD_WIDTH in switches and len(widths) == 1:
            default = f"#define {BUILD_WIDTH} {widths.pop()}"
            lines[BUILD_WIDTH] = f"#ifndef {BUILD_WIDTH}\n{default}\n#endif\n"
        return {name: lines[name] for name in lines if name not in self._project.policy.defines}

    def findings(self, path: str) -> list[Finding]:
        """Without those that warps of 32 answer, and those in our own support code."""
        code = self._codes[path]
        ours = [(span.line, code.file.line_of(span.end)) for span in code.support.values()]
        return [
            finding
            for finding in self._findings.get(path, ())
            if not any(first <= finding.at.line <= last for first, last in ours)
            if finding.assumes is not Assumption.CUDA_NAMES  # any that is left is the project's own
            if finding.assumes is not Assumption.DECLARED_WARP_OF_32 or path not in self._in_warps
        ]

    def leftovers(self, path: str) -> Iterator[Leftover]:
        """What the scanner does not report."""
        code = self._codes[path]
        reported = {f.at.line for f in self.findings(path) if f.severity is not Severity.NOTE}

        def left(span: Span, rule: str, severity: Severity, title: str, hint: str) -> Leftover:
            return Leftover(path, span.line, rule, severity, title, hint)

        around = self._around[path]
        included = (include.span for include in headers.untranslated(code))
        for span in (*included, *names.untranslated(code, around.own)):
            if span.line not in reported:
                title = f"`{span.file.readable(span.start, span.end)}` was not translated"
                hint = "If the name is NVIDIA's, find HIP's own or compile it out on HIP."
                yield left(span, cuda_api_name.id, Severity.HIGH, title, hint)
        for include in [i for i in code.includes if i.name.startswith(_PYTORCH_CUDA)][:1]:
            title = "PyTorch's CUDA classes were not translated"
            hint = "PyTorch's build translates them: set `port.translate = false` in waveport.toml."
            yield left(include.span, "build-translates", Severity.HIGH, title, hint)
        for name, span in code.switches.items():
            if name in around.switches and name not in self._project.policy.defines:
                title = f"The AMD build must define `{name}`"
                hint = "Without it this test picks NVIDIA's branch, which was left as it is."
                yield left(span, "build-macro", Severity.MEDIUM, title, hint)
        is_set = _HALF_SWITCH in around.own.everywhere.union(self._project.policy.defines)
        if not is_set and "hipblasHalf" not in code.words:
            for name, span in islice(code.spellings(_HALF_GEMMS), 1):
                title = f"The AMD build must define `{_HALF_SWITCH}`"
                hint = f"Without it `{name}` takes pointers to 16-bit integers, not to `__half`."
                yield left(span, "build-macro", Severity.HIGH, title, hint)

    def _is_wanted_fix(self, code: Code, finding: Finding) -> bool:
        if finding.assumes is Assumption.CUDA_MACROS:  # the translation opens these itself
            return False
        widens = finding.about_wave_width and finding.assumes is not Assumption.MASK_ARGUMENT
        return not widens or code.path not in self._in_warps

    def _lanes(self, code: Code) -> Iterator[Rewrite]:
        around = self._around[code.path]

        def ported(call: CollectiveCall, reach: Reach) -> Iterator[Rewrite]:
            any_type = around.floats.may_be(intrinsics.BFLOAT, code, call.name.start)
            return collectives.ported(code, call, reach, any_type)

        if code.path in self._in_warps:
            for call in collectives.calls(code, around.own):
                yield from ported(call, Reach.WARP)
            yield from warp_size.pinned(code, around.own)
            return
        for call in self._narrow_calls(code):
            yield from ported(call, self._wide.reach(call))
        yield from self._wide.pinned(code, self._narrow_calls(code), around.own)

    def mixed_widths(self, path: str) -> Iterable[Leftover]:
        """What only this pass can see, as its rewrites remove the masks that show it."""
        code = self._codes[path]
        return () if path in self._in_warps else self._wide.mixed(code, self._narrow_calls(code))

    def _narrow_calls(self, code: Code) -> Iterator[CollectiveCall]:
        """Those with a 32-bit mask."""
        narrow = {
            line
            for finding in self._findings.get(code.path, ())
            if finding.assumes is Assumption.MASK_OF_32_BITS
            for place in (finding.at, *finding.causes)
            if place.path == code.path
            for line in range(place.line, place.end_line + 1)
        }
        for call in collectives.calls(code, self._around[code.path].own):
            is_wide = call.mask is None or call.mask.code == "__activemask()"
            if not is_wide and (call.has_narrow_literal or call.name.line in narrow):
                yield call
