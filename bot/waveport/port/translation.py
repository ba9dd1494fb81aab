"""One pass over a set of files: every rewrite that they need, and what no rewrite can do."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice

from waveport.cpp.text import Span
from waveport.findings import Assumption, Effect, Finding, Severity
from waveport.port import (
    calls,
    collectives,
    cuda_tests,
    groups,
    headers,
    intrinsics,
    names,
    ptx,
    support,
    typenames,
    warp_size,
)
from waveport.port.code import Code, reached
from waveport.port.collectives import CollectiveCall, Reach
from waveport.port.guarding import guarded
from waveport.port.result import Leftover, Style
from waveport.port.rewrites import Rewrite, compatible, fixes
from waveport.port.stand_ins import STAND_INS
from waveport.port.surroundings import BUILD_WIDTH, surroundings
from waveport.port.wide_code import WideCode
from waveport.port.widths import follows_the_wave, has_lane_code, keeping_warps
from waveport.project.compilation import Translation as Translator
from waveport.project.project import Project
from waveport.rules.nvidia_only.cuda_api_name import cuda_api_name
from waveport.vendors.vocabulary import COLLECTIVES

_JUDGED_AS_CUDA = frozenset({"__launch_bounds__", *STAND_INS})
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
        style: Style,
    ) -> None:
        self.project = project
        self.codes = codes
        self.roots = roots
        self.style = style
        self._findings = findings
        self._wide = WideCode(project)
        closures = [reached(codes, root) for root in roots]
        self._in_warps = keeping_warps(closures, findings)
        if style is Style.SINGLE_SOURCE and not any(map(follows_the_wave, codes.values())):
            self._in_warps |= {path for path, code in codes.items() if not code.is_hip}
        self.around = surroundings(closures)
        self.tested_guards = {name for code in codes.values() for name in code.cuda_guards}
        self._needs_tiles = groups.needs_our_tiles(codes.values())
        # The files whose names are ours to translate. The others' are left to the build.
        included = {code.path for closure in closures for code in closure[1:]}
        self.translated = {
            code.path
            for closure in closures
            if style is Style.HIP_FILES or closure[0].path not in included
            if style is Style.HIP_FILES
            or (style is Style.SINGLE_SOURCE and not self._is_hipified(closure[0].path))
            for code in closure
        }

    def _is_hipified(self, path: str) -> bool:
        return self.project.compilation(path).translation is Translator.HIPIFY

    @property
    def is_all_in_warps(self) -> bool:
        lane_code = (code for code in self.codes.values() if code.words & COLLECTIVES)
        return all(code.path in self._in_warps for code in lane_code)

    def wanted(self, path: str) -> list[Rewrite]:
        """All but those of includes. Of two that overlap, the first is meant."""
        code, around = self.codes[path], self.around[path]
        renamed = list(names.renamed_names(code, around.own))
        wanted = [*self._lanes(code), *collectives.pasted(code)]
        wanted += (rewrite for rewrite in renamed if rewrite.what == intrinsics.WHAT)
        if self.style is Style.FIXES_WITH_HEADER:
            return wanted
        wanted[:0] = fixes(f for f in self.findings(path) if self._is_wanted_fix(code, f))
        wanted += code.guard_rewrites
        is_wide = "%lane" in code.file.text and any(
            map(follows_the_wave, reached(self.codes, path))
        )
        wanted += ptx.translated(code, follows_the_wave=is_wide)
        wanted += calls.joined_launches(code)
        wanted += intrinsics.dropped_register_limits(code, around.own.everywhere)
        wanted += intrinsics.guarded_vector_operators(code)
        wanted += typenames.missing(code, around.types)
        wanted += calls.blas_types(code)
        if path in self.translated:
            if self.style is Style.SINGLE_SOURCE:
                wanted += names.profiler_marks(code, around.own)
                wanted += names.cuda_versions(code, around.own)
            wanted += renamed
            wanted += headers.renamed_namespaces(code, around.keeps_libcudacxx)
        else:
            wanted += code.hipify_rewrites
            wanted += headers.standard_names(code, around.keeps_libcudacxx)
            wanted += intrinsics.kept_from_hipify(code)
            wanted += intrinsics.hipified_min_and_max(code, self.findings(path))
        if around.is_cuda:
            wanted += intrinsics.overloads(code, around.floats, around.own.everywhere)
            on_host_alone = self.style is not Style.SINGLE_SOURCE or path not in self.translated
            if around.has_gpu_source:
                wanted += intrinsics.min_and_max(code, around.own, on_host_alone=on_host_alone)
            if self._needs_tiles:
                wanted += groups.ported(code, around.has_group_algorithms, self.codes.values())
        return list(dict.fromkeys(wanted))

    def as_hip(self, path: str, moved: Collection[str]) -> list[Rewrite]:
        """Those that can be applied together. `moved` has the files that become `.hip`."""
        code, around = self.codes[path], self.around[path]
        guards = self.tested_guards - (around.switches if path in moved else set())
        includes = headers.renamed(code, moved, around.keeps_libcudacxx, guards)
        chosen = compatible([*self.wanted(path), *includes]).get(path, [])
        preamble = support.preamble(
            code,
            chosen,
            headers.new_names(code, around.keeps_libcudacxx),
            wants_runtime=path in moved or around.lacks_runtime,
            is_shared=not code.is_amd_only(0),
            definitions=self._definitions(around.switches) if path in moved else {},
        )
        return compatible([*preamble, *guarded(code, chosen)]).get(path, [])

    def _definitions(self, switches: Collection[str]) -> dict[str, str]:
        """What makes a new `.hip` file take the project's AMD branches in any build."""
        lines = {name: f"#define {name} 1\n" for name in sorted(switches) if name != BUILD_WIDTH}
        widths = {target.wavefront for target in self.project.policy.targets}
        if BUILD_WIDTH in switches and len(widths) == 1:
            default = f"#define {BUILD_WIDTH} {widths.pop()}"
            lines[BUILD_WIDTH] = f"#ifndef {BUILD_WIDTH}\n{default}\n#endif\n"
        return {name: lines[name] for name in lines if name not in self.project.policy.defines}

    def findings(self, path: str) -> list[Finding]:
        """Without those that warps of 32 answer, and those in our own support code."""
        code = self.codes[path]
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
        code = self.codes[path]
        reported = {f.at.line for f in self.findings(path) if f.severity is not Severity.NOTE}

        def left(span: Span, rule: str, severity: Severity, title: str, hint: str) -> Leftover:
            return Leftover(path, span.line, rule, severity, title, hint, Effect.BUILD_ERROR)

        around = self.around[path]
        if path not in self.translated:
            return
        included = (include.span for include in headers.untranslated(code))
        has_versions = self.style is Style.SINGLE_SOURCE
        for span in (*included, *names.untranslated(code, around.own)):
            if span.line not in reported and not (has_versions and span.code in names.VERSIONS):
                title = f"`{span.file.readable(span.start, span.end)}` was not translated"
                hint = "If the name is NVIDIA's, find HIP's own or compile it out on HIP."
                yield left(span, cuda_api_name.id, Severity.HIGH, title, hint)
        for include in [i for i in code.includes if i.name.startswith(_PYTORCH_CUDA)][:1]:
            title = "PyTorch's CUDA classes were not translated"
            hint = "PyTorch's build translates them: set `port.translate = false` in waveport.toml."
            yield left(include.span, "build-translates", Severity.HIGH, title, hint)
        for name, span in self.unset_switches(path).items():
            title = f"The AMD build must define `{name}`"
            hint = "Without it this test picks NVIDIA's branch, which was left as it is."
            yield left(span, "build-macro", Severity.MEDIUM, title, hint)
        if self.style is not Style.HIP_FILES:  # the compatibility header sets it
            return
        is_set = _HALF_SWITCH in around.own.everywhere.union(self.project.policy.defines)
        if not is_set and "hipblasHalf" not in code.words:
            for name, span in islice(code.spellings(_HALF_GEMMS), 1):
                title = f"The AMD build must define `{_HALF_SWITCH}`"
                hint = f"Without it `{name}` takes pointers to 16-bit integers, not to `__half`."
                yield left(span, "build-macro", Severity.HIGH, title, hint)

    def unset_switches(self, path: str) -> dict[str, Span]:
        """The macros that pick the file's AMD branches, and that nothing is known to define."""
        tested = self.codes[path].switches
        unset = self.around[path].switches.intersection(tested) - set(self.project.policy.defines)
        stated = self.project.compilation(path).stated.macros if unset else {}
        return {name: tested[name] for name in sorted(unset) if name not in stated}

    def _is_wanted_fix(self, code: Code, finding: Finding) -> bool:
        if finding.assumes is Assumption.CUDA_MACROS:  # the translation opens these itself
            return False
        around, replaced = self.around[code.path], (code.text[e.start : e.end] for e in finding.fix)
        if around.is_cuda and around.has_gpu_source and set(replaced) <= {"min", "max"}:
            return False  # ours take any type
        if finding.effect is Effect.SLOW and not code.is_amd_only(
            finding.fix[0].start if finding.fix else 0
        ):
            return False  # it would change NVIDIA's code for no fault
        widens = finding.about_wave_width and finding.assumes is not Assumption.MASK_ARGUMENT
        return not widens or code.path not in self._in_warps

    def _lanes(self, code: Code) -> Iterator[Rewrite]:
        around = self.around[code.path]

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
        code = self.codes[path]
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
        for call in collectives.calls(code, self.around[code.path].own):
            is_wide = call.mask is None or call.mask.code == "__activemask()"
            if not is_wide and (call.has_narrow_literal or call.name.line in narrow):
                yield call
