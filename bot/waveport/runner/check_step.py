"""Runs one `[[check]]`: its cases and then, on a GPU and if they pass, its benchmarks."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from waveport.build.toolchain import ToolchainError, find_hip_compiler
from waveport.cache import cache_folder
from waveport.checks.backends import Builder, Compiled, Emulated, sentence
from waveport.checks.correctness import Judged, judge_benchmark, judge_case, worst
from waveport.checks.harness import Harness
from waveport.checks.knobs import Setting, describe, is_fixed
from waveport.checks.sources import Checkout
from waveport.checks.speed.timing import Timed, benchmark
from waveport.checks.speed.tune import tune
from waveport.checks.stopped import StoppedError
from waveport.checks.table import Check, case_name
from waveport.emulator import EventKind, Gpu
from waveport.results import (
    MAX_BENCHMARKS,
    MAX_CASES,
    MAX_FAILURES,
    OUTPUT_CHARACTERS,
    Benchmark,
    CaseResult,
    Device,
    Entry,
    Knobs,
    Reproduced,
    Status,
    Tally,
    Tuning,
)
from waveport.runner.context import Context
from waveport.runner.selection import setting_of
from waveport.trees.git import GitError

_MOST_CASES_TRACED = 5
_MOST_HAZARDS = 10
_DIRECT_LAUNCH = re.compile(r"\s*(?:\w*::)*(\w+)\s*(?:<[^;]*>\s*)?<<<")


def run_check(check: Check, context: Context) -> Entry:
    with tempfile.TemporaryDirectory(dir=context.work) as work:
        cache, policy = cache_folder(context.work), context.config.policy
        harness = Harness(check, context.checkout, Path(work), cache, context.options)
        setting = setting_of(check, context.options)
        builders: list[Builder]
        if context.backend == "emulator":
            builders = [Emulated(Gpu(each, policy.rocm), cache) for each in (None, *policy.targets)]
        else:
            builders = [Compiled(context.backend, context.architecture)]
        run = _CheckRun(context, harness, builders, setting)
        return run.build_only() if context.no_device else run.whole()


@dataclass
class _CheckRun:
    context: Context
    harness: Harness
    builders: Sequence[Builder]
    setting: Setting
    verdicts: list[list[Judged]] = field(default_factory=list)  # by case, then by builder
    refusals: list[Judged] = field(default_factory=list)  # by the compilers of emulated targets
    benchmarks: list[Benchmark] = field(default_factory=list)
    tuning: Tuning | None = None
    warnings: list[str] = field(default_factory=list)

    def build_only(self) -> Entry:
        try:
            self._build(self.builders[0])
            said, output = f"It builds for {self.context.architecture}.", ""
        except StoppedError as stopped:
            said, output = stopped.reason, stopped.output
        return self._entry(Status.ERROR, f"It was not run, as there is no GPU. {said}", output)

    def whole(self) -> Entry:
        check, options, device = self.harness.check, self.context.options, self.context.device
        for builder in self.builders:
            self.harness.driver(builder, check.cases[0], self.setting)
        # A failure is kept by the harness, and reported with the case that meets it.
        with ThreadPoolExecutor() as threads:
            for builder in self.builders[1:]:
                threads.submit(self._build, builder)
            with suppress(StoppedError):
                self._build(self.builders[0])
        for case in check.cases:
            self.verdicts.append(judge_case(self.harness, self.builders, case, self.setting))

        if device and options.bench and (self._passing or not options.reference):
            self._benchmark(Timed(self.harness, self.builders[0], self.setting), device)
        if options.tune and self.tuning is None:
            needs = "a GPU, a knob, a `bench` case and a check that passes"
            self.warnings.append(f"Nothing was tuned: that needs {needs}.")
        first = worst(each for row in self.verdicts for each in row)
        status, reason = first.result.status, self._reason(first)
        if self.builders[0].wave and options.build and status is not Status.ERROR:
            self.refusals = list(self._refusals())
        if not self.refusals:
            return self._entry(status, reason, first.output)
        refusal = self.refusals[0]
        reason = f"{reason or 'It passes in CPU emulation.'} {refusal.result.reason}"
        status = status if status is Status.FAILED else Status.ERROR
        return self._entry(status, reason, first.output or refusal.output)

    @property
    def _passing(self) -> bool:
        return all(each.passed for row in self.verdicts for each in row)

    def _build(self, builder: Builder) -> None:
        self.harness.program(builder, self.harness.check.cases[0], self.setting)

    def _benchmark(self, head: Timed, device: Device) -> None:
        check = self.harness.check
        for case in check.bench:
            judged = judge_benchmark(self.harness, head.builder, case, self.setting)
            if case not in check.cases and (check.reference or not judged.passed):
                self.verdicts.append([judged])
        if not self._passing or not check.bench:
            return
        base = self._base(head)
        try:
            for case in check.bench:
                self.benchmarks += benchmark(head, base, case, device)
            if self.context.options.tune and check.loaded_knobs.knobs:
                self.tuning = tune(head, check.bench, lambda timed: not self._fault_of(timed))
        except StoppedError as stopped:
            name = f"timing of {case_name(case)}"
            result = CaseResult(name=name, status=stopped.status, reason=stopped.reason)
            self.verdicts.append([Judged(result, stopped.output)])
            self.benchmarks.clear()

    def _base(self, head: Timed) -> Timed | None:
        """The base's kernel, launched as the base says, on the head's cases."""
        baseline, ours = self.context.baseline, self.harness.check
        if baseline is None:
            return None
        theirs = baseline.entries.get(ours.name)
        theirs = theirs if isinstance(theirs, Check) else ours
        try:
            harness = Harness(
                theirs.model_copy(update={"cases": ours.cases, "bench": ours.bench}),
                Checkout.at(baseline.checkout, baseline.config.policy),
                self.harness.work,
                self.harness.cache,
                replace(self.context.options, dump=self.harness.work),
            )
        except GitError as error:
            fault = f"{error}."
        else:
            if ours.reference and not (harness.root / harness.check.reference_file).is_file():
                reference = f"{self.context.root.absolute()}/{ours.reference}"
                harness.check = harness.check.model_copy(update={"reference": reference})
            base = Timed(harness, head.builder, theirs.loaded_knobs.defaults)
            if not (fault := self._fault_of(base)):
                return base
        self.warnings.append(f"It was not compared with the base, where it does not pass. {fault}")
        return None

    @staticmethod
    def _fault_of(timed: Timed) -> str:
        harness, builder, setting = timed.harness, timed.builder, timed.setting

        def verdicts() -> Iterator[Judged]:
            for case in harness.check.cases:
                yield from judge_case(harness, [builder], case, setting)
            for case in harness.check.bench:
                yield judge_benchmark(harness, builder, case, setting)

        return next((each.result.reason for each in verdicts() if not each.passed), "")

    def _emulation_of_failures(self) -> list[list[Judged]]:
        """On an AMD GPU, the first wrong case is emulated too, to learn what code it ran."""
        builder, cases = self.builders[0], self.harness.check.cases
        if builder.wave or not builder.target:
            return self.verdicts
        wrong = (case for case, row in zip(cases, self.verdicts, strict=False) if row[0].misbehaved)
        rocm, cache = self.context.config.policy.rocm, self.harness.cache
        both = [Emulated(Gpu(each, rocm), cache) for each in (None, builder.target)]
        return [judge_case(self.harness, both, case, self.setting) for case in islice(wrong, 1)]

    def _reproduced(self) -> tuple[Reproduced, ...]:
        """A kernel that is also wrong for NVIDIA, in any case, proves nothing about AMD."""
        verdicts = self._emulation_of_failures()
        if not (wrong := _wrong_only_on_amd(verdicts)):
            return ()
        if any(row[0].result.status is Status.FAILED for row in verdicts):
            return ()
        from waveport.checks.reproduced import Coverage, as_reproduced, reproduced_findings

        checkout = self.harness.checkout
        found: dict[object, Reproduced] = {}
        for judged in wrong[:_MOST_CASES_TRACED]:
            coverage = Coverage.logged(judged.events, checkout.project, checkout.top)
            for finding in reproduced_findings(coverage, self.harness.sources.paths):
                said = as_reproduced(
                    finding, checkout.top, judged.result.name, judged.result.reason
                )
                found.setdefault((finding.rule, finding.at), said)
        return tuple(found.values())[:MAX_FAILURES]

    def _refusals(self) -> Iterator[Judged]:
        """g++ builds what HIP refuses, so the target's own compiler is asked where there is one."""
        try:
            find_hip_compiler()
        except ToolchainError:
            return
        for target in filter(None, (builder.target for builder in self.builders)):
            try:
                self._build(Compiled("hip", target.name, links=False))
            except StoppedError as stopped:
                if not stopped.lacks_header:
                    name, reason = f"the build for {target.name}", stopped.reason
                    result = CaseResult(name=name, status=Status.ERROR, reason=reason)
                    yield Judged(result, stopped.output)

    def _kernels(self) -> list[str]:
        """Those that are known to have run."""
        judged = [each for row in self.verdicts for each in row]
        if self.builders[0].wave:
            events = (event for each in judged for event in each.events)
            return sorted({event.text for event in events if event.kind is EventKind.KERNEL})
        launches = map(_DIRECT_LAUNCH.match, self.harness.check.launch.values())
        has_run = any(each.passed or each.result.mismatches for each in judged)
        return sorted({launch[1] for launch in launches if launch and has_run})

    def _hazards(self) -> Iterator[str]:
        passed = (each for row in self.verdicts for each in row if each.passed)
        events = {e.places: e for each in passed for e in each.events if e.kind.warns}
        for event in list(events.values())[:_MOST_HAZARDS]:
            yield sentence(self.harness.relative(event.sentence))

    def _reason(self, first: Judged) -> str:
        if first.result.status is not Status.FAILED:
            return first.result.reason
        failed = [row for row in self.verdicts if worst(row).result.status is Status.FAILED]
        count = f"{len(failed)} of {len(self.verdicts)} cases"
        several = len(self.verdicts) > 1
        wrong = [each.result for each in _wrong_only_on_amd(self.verdicts)]
        if len(wrong) == len(failed):
            by_width = all(each.wave == 64 for each in wrong)
            amd = "at wave 64" if by_width else f"for {wrong[0].target}"
            nvidia = "at wave 32" if by_width else "for NVIDIA"
            said = f"is right {nvidia} and wrong {amd}"
            if not self.harness.check.reference:
                said = f"behaves differently {amd} than {nvidia}"
            return f"It {said}{f', in {count}' * several}."
        return f"It failed in {count}." if several else first.result.reason

    def _doubts(self) -> Iterator[str]:
        """What a reader could wrongly take the verdict to show."""
        check, judged = self.harness.check, [each for row in self.verdicts for each in row]
        for name in self.setting:
            if is_fixed(name, self.harness.sources.code):
                yield (
                    f"The source has its own constant {name}, so the knob changes only the launch"
                    f" line. Put that constant under #ifndef {name}."
                )
        if not judged or not self._passing:
            return
        if not check.reference:
            yield "It has no reference, so it was compared only with its own emulation at wave 32."
        for name, argument in check.args.items():
            low, high = argument.low or 0, argument.high
            if argument.fill == "integers" and type(low) is type(high) is int and high == low + 1:
                yield f"Every value of {name} is {low}, as `high` is exclusive."
        for name in check.outputs:
            if all(name in each.untouched for each in judged):
                yield f"No case changed {name} from its fill, so the pass shows little."

    def _entry(self, status: Status, reason: str, output: str) -> Entry:
        loaded = self.harness.check.loaded_knobs
        deprecated = [
            f"The knob {name} is deprecated. {knob.description}".strip()
            for name, knob in loaded.knobs.items()
            if knob.deprecated and name in self.context.options.overrides
        ]
        knobs = Knobs(
            loaded=len(loaded.knobs), skipped=len(loaded.warnings), setting=describe(self.setting)
        )
        counts = Counter(worst(row).result.status for row in self.verdicts)
        return Entry(
            name=self.harness.check.name,
            kind="check",
            status=status,
            reason=reason,
            tests=Tally(**{key: counts[Status(key)] for key in Tally.model_fields}),
            cases=tuple(each.result for row in (*self.verdicts, self.refusals) for each in row)[
                :MAX_CASES
            ],
            kernels=tuple(self._kernels()[:MAX_FAILURES]),
            reproduced=self._reproduced(),
            benchmarks=tuple(self.benchmarks[:MAX_BENCHMARKS]),
            benchmarks_left_out=len(self.benchmarks[MAX_BENCHMARKS:]),
            knobs=knobs if knobs.loaded or knobs.skipped else None,
            tuning=self.tuning,
            warnings=(
                *loaded.warnings,
                *deprecated,
                *self._hazards(),
                *self._doubts(),
                *self.warnings,
            )[:MAX_FAILURES],
            output=output.strip()[-OUTPUT_CHARACTERS:],
        )


def _wrong_only_on_amd(verdicts: Sequence[Sequence[Judged]]) -> list[Judged]:
    """The first of each such case."""
    rows = (row for row in verdicts if row[0].passed)
    return [wrong for row in rows for wrong in islice((j for j in row if j.misbehaved), 1)]
