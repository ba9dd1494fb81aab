"""The verdict of one way to start a kernel: a control at wave 32, then AMD, then the base."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from typing import Literal

import numpy as np

from waveport.analysis.values import WIDE_WAVE
from waveport.checks.infer.bench import Bench, Inputs, Place, Run, Trial
from waveport.checks.infer.buffers import Buffer, buffers_of
from waveport.checks.infer.cases import case_of_size, sizes_of, usual_case
from waveport.checks.infer.differences import Difference, differences
from waveport.checks.infer.doubts import doubts
from waveport.checks.infer.extents import Case
from waveport.checks.infer.kernels import Home, Kernel, reached_from
from waveport.checks.infer.plans import Plan, Way
from waveport.checks.table import case_name
from waveport.cpp.text import Span, words_of
from waveport.cpp.variables import assignments
from waveport.emulator import NVIDIA, Event, Gpu
from waveport.findings import Effect, Finding, Severity
from waveport.lazy import lazy
from waveport.project.project import Project
from waveport.results import Status
from waveport.scan import scan
from waveport.vendors.naming import names_amd
from waveport.vendors.targets import TARGETS
from waveport.vendors.vocabulary import VOTES, names_wave_width

_SMALLER_SIZES = (64, 8, 1)  # where the usual case breaks a limit that we did not see
_ODD_SIZES = (37, 96)  # the second is for a launcher that wants whole warps
_MOST_TIMEOUTS = 2  # of a kernel's controls
_SHOWN_BY_RUNNING = (Effect.WRONG_RESULT, Effect.RUN_TIME_FAILURE, Effect.HANG)


@dataclass(frozen=True)
class Verdict:
    status: Literal["same", "differs", "inconclusive"]
    reason: str
    against: Literal["wave", "base"] | None = None
    blames: bool = False
    is_firm: bool = True  # False where another way to start the kernel may still excuse it
    has_run: bool = True
    has_control: bool = True
    is_refused: bool = False  # its launch breaks a limit of an AMD target
    is_excused: bool = False  # it differs, and that need not be a fault
    plan: Plan | None = None
    case: str = ""
    events: Sequence[Event] = ()  # of the run that went wrong

    @property
    def is_guess(self) -> bool:
        return self.plan is not None and self.plan.way is Way.GUESSED


@dataclass
class Subject:
    """A kernel that is tried, and what is known of it before it runs."""

    kernel: Kernel
    home: Home
    place: Place
    base: Place | None
    base_paths: Mapping[str, str]
    timeouts: int = 0

    @property
    def project(self) -> Project:
        return self.place.checkout.project

    @property
    def targets(self) -> list[Gpu]:
        policy = self.project.policy
        return [Gpu(target, policy.rocm) for target in policy.targets]

    @property
    def is_too_slow(self) -> bool:
        return self.timeouts >= _MOST_TIMEOUTS

    @property
    def radeon(self) -> Gpu | None:
        """A control for code that has its own branches for AMD, where NVIDIA's give none."""
        has_branches = any(map(names_amd, self.home.device.preprocessor.tested))
        is_wide = any(gpu.wave != NVIDIA.wave for gpu in self.targets)
        return (
            Gpu(TARGETS["gfx1100"], self.project.policy.rocm) if has_branches and is_wide else None
        )

    @property
    def is_stub(self) -> bool:
        """As the AMD target builds it, it uses none of its parameters."""
        function = self.home.function
        used = self.home.device.through_macros(words_of(function.text(function.body)))
        return used.isdisjoint(each.name for each in function.parameters)

    @lazy
    def assumes_wide_waves(self) -> bool:
        """HIP that counts to 64, or a width of 64 for every vendor."""
        if self.project.compilation(self.home.source).language == "hip":
            return not self.words.isdisjoint(("63", "64"))
        return any(
            not self.home.device.chosen_per_vendor(Span(file, each.start, each.end))
            for name in filter(names_wave_width, self.words)
            for file, start, end in self.code
            for each in assignments(file.masked, name, start, end)
            if each.number == WIDE_WAVE
        )

    @lazy
    def code(self) -> list[Span]:
        """The kernel's, its helpers' and its launchers'."""
        home = self.home
        users = [user.span for user in home.host.users_of(home.function)]
        return reached_from(home.device, [home.function]) + users

    @lazy
    def words(self) -> frozenset[str]:
        return frozenset().union(*(words_of(span.code) for span in self.code))

    @lazy
    def findings(self) -> list[Finding]:
        """What the scanner holds against that code, and a run could show."""
        lines = [(s.file.path, range(s.line, s.file.line_of(s.end) + 1)) for s in self.code]
        paths = list(dict.fromkeys([self.kernel.path, self.home.source]))
        return [
            finding
            for finding in scan(self.project, paths, paths).detected
            if finding.effect in _SHOWN_BY_RUNNING and finding.severity is not Severity.NOTE
            if any(finding.at.path == path and finding.at.line in own for path, own in lines)
        ]


class PlanTrial:
    def __init__(self, subject: Subject, plan: Plan, narrow: Gpu = NVIDIA) -> None:
        """`narrow` runs the control."""
        self._subject, self._plan, self._narrow = subject, plan, narrow
        self._buffers: list[Buffer] = buffers_of(plan)
        self._any_order = any("atomic" in word.lower() for word in subject.words)

    def verdict(self) -> Verdict:
        subject, plan = self._subject, self._plan
        self._usual = usual_case(plan, self._buffers)
        try:
            self._head = Bench(plan, self._buffers, self._usual, subject.place, subject.home.source)
        except ValueError:
            reason = "No check could be drafted: its arguments are more than a check can hold."
            return Verdict("inconclusive", reason, has_run=False)
        first = refused = None
        for case in self._cases(self._usual, *_SMALLER_SIZES):
            trial, control, fault = self._control(self._head, Trial(case))
            if not fault:
                verdict = self._from_clean(trial, control)
                if not verdict.is_refused or subject.findings:
                    return verdict
                refused = verdict  # a size of ours may ask for more shared memory than AMD has
                continue
            if refused:
                reason = f"{refused.reason} That need not be a fault: the sizes are guesses."
                return Verdict("inconclusive", reason, case=refused.case)
            first = first or (trial, control, fault)
            stopped = control.stopped
            is_hopeless = stopped and stopped.status is not Status.FAILED and not control.is_late
            if is_hopeless or subject.is_too_slow:
                break
        if refused:
            return refused
        assert first
        return self._without_control(*first)

    def _cases(self, *wanted: Case | int) -> Iterator[Case]:
        for each in wanted:
            if not isinstance(each, int):
                yield each
            elif sizes_of(self._plan) and (
                case := case_of_size(self._plan, self._buffers, each, self._usual)
            ):
                yield case

    def _control(self, bench: Bench, trial: Trial) -> tuple[Trial, Run, str]:
        """The run at wave 32, and why it is no control, unless it is clean and repeatable."""
        run = bench.run(self._narrow, trial, is_control=True)
        self._subject.timeouts += run.is_late
        if run.overran and trial.room == 1:
            return self._control(bench, trial.roomier)
        if run.stopped:
            return trial, run, run.stopped.reason
        if not run.started(self._subject.kernel.name):
            return trial, run, "Its launcher did not start it."
        written = np.concatenate(
            [run.after[n][run.written(n)].astype(np.float64) for n in run.after]
        )
        is_vacuous = 2 * np.isfinite(written).sum() <= written.size
        if is_vacuous and trial.inputs is Inputs.DRAFTED:
            return self._control(bench, replace(trial, inputs=Inputs.POSITIVE))
        if is_vacuous and not (written.size and trial.inputs is Inputs.SPARSE_NAN):
            return (
                trial,
                run,
                "Its outputs are not finite." if written.size else "It changed no output.",
            )
        again = bench.run(self._narrow, trial, ",".join(sorted({"blocks", "waves", *run.races})))
        if again.stopped or self._difference(bench, trial, run, again):
            return trial, run, "Its outputs change with the order of its blocks and warps."
        return trial, run, ""

    def _difference(
        self, bench: Bench, trial: Trial, control: Run, other: Run
    ) -> Difference | None:
        jittered = cache(partial(bench.run, self._narrow, replace(trial, jittered=True)))
        found = differences(control, other, self._buffers, self._any_order, jittered)
        return min(found, key=lambda each: (each.kind.value, each.is_integer), default=None)

    def _from_clean(self, first: Trial, control: Run) -> Verdict:
        verdicts = []
        for trial, run, is_odd in self._controls(first, control):
            verdict = self._against_waves(trial, run, is_odd, self._head)
            if verdict.against == "wave":
                return verdict
            verdicts.append(
                (verdict.status == "same" and self._against_base(trial, run)) or verdict
            )
        if verdicts[0].status == "same":
            count = sum(each.status == "same" for each in verdicts)
            cases = "1 case" if count == 1 else f"{count} cases"
            reason = f"It gives the same outputs for AMD as at wave 32, in {cases}."
            if self._narrow.target:
                reason += " Both widths took AMD's branches, as NVIDIA's did not run."
            for each in self._subject.findings[:1]:
                reason += f" That does not clear {each.rule} at {each.at.path}:{each.at.line}."
            verdicts[0] = replace(verdicts[0], reason=reason)
        return next((each for each in verdicts if each.status == "differs"), verdicts[0])

    def _controls(self, first: Trial, control: Run) -> Iterator[tuple[Trial, Run, bool]]:
        """Each trial that has a clean control, and whether its sizes may end inside a wave."""
        is_small = any(first.case[name] < min(64, usual) for name, usual in self._usual.items())
        yield first, control, is_small
        has_votes = not self._subject.words.isdisjoint(VOTES)
        sparse = (Inputs.SPARSE, Inputs.SPARSE_NAN) if has_votes else ()
        others = [(replace(first, inputs=inputs), is_small) for inputs in sparse]
        others += [
            (Trial(case, first.inputs), True) for case in islice(self._cases(*_ODD_SIZES), 1)
        ]
        for trial, is_odd in others:
            if self._subject.is_too_slow:
                return
            own, run, fault = self._control(self._head, trial)
            if not fault:
                yield own, run, is_odd

    def _against_waves(
        self, trial: Trial, control: Run, is_odd: bool, controlled: Bench
    ) -> Verdict:
        """`controlled` is where the control ran."""
        case = case_name(trial.case)
        for gpu in self._subject.targets:
            assert gpu.target
            where = f"at wave {gpu.wave}" if gpu.wave != NVIDIA.wave else f"for {gpu.target.name}"
            run = self._head.run(gpu, trial)
            if run.overran and trial.room == 1:
                control = controlled.run(self._narrow, trial.roomier)
                return self._against_waves(trial.roomier, control, is_odd, controlled)
            order = (
                ""
                if control.stopped or run.stopped
                else " and ".join(sorted(run.races - control.races))
            )
            if order and not self._difference(controlled, trial, control, run):
                run = self._head.run(gpu, trial, order)
                where += f" with its {order}, which race, in reverse order"
            stopped = control.stopped or run.stopped
            if stopped and (control.stopped or stopped.status is not Status.FAILED):
                return Verdict(
                    "inconclusive", f"It did not run {where}. {stopped.reason}", case=case
                )
            if is_odd and run.is_misaligned:  # at wave 32, inline PTX may have hidden it
                reason = f"It did not run {where}: the guessed sizes break an alignment."
                return Verdict("inconclusive", reason, case=case)
            difference = None
            if stopped:
                said = f"It runs at wave 32 and fails {where}. {stopped.reason}"
            elif difference := self._difference(controlled, trial, control, run):
                said = difference.sentence("at wave 32", where)
            else:
                continue
            doubt = self._why_not_narrow or next(
                doubts(self._plan, self._subject.words, control, run, difference, is_odd), None
            )
            if doubt and not self._subject.findings:
                said += f" That need not be a fault: {doubt}."
                return Verdict("inconclusive", said, is_excused=True, case=case)
            is_old = controlled is self._head and self._differs_at_base(gpu, trial, order)
            blame = self._blame(said, is_old)
            return replace(blame, case=case, events=run.events, is_refused=run.is_refused)
        return Verdict(
            "same", "It gives the same outputs for AMD as the base at wave 32.", case=case
        )

    @property
    def _why_not_narrow(self) -> str:
        if self._narrow.target:
            return "NVIDIA's branches did not run, and AMD's may be for waves of 64 alone"
        return "it may be written for waves of 64 alone" * self._subject.assumes_wide_waves

    def _blame(self, said: str, is_old: bool) -> Verdict:
        plan = self._plan
        is_firm = not (plan.shares_launcher or plan.way is Way.GUESSED) or self._is_found_in_kernel
        if plan.launcher and plan.shares_launcher:
            said = f"Through {plan.launcher.name}, which also starts other kernels: {said}"
        return Verdict(
            "differs", said + " It differs at the base too." * is_old, "wave", not is_old, is_firm
        )

    @property
    def _is_found_in_kernel(self) -> bool:
        launcher = self._plan.launcher if self._plan.shares_launcher else None
        return any(
            not launcher or each.function != launcher.name for each in self._subject.findings
        )

    @lazy
    def _base(self) -> Bench | None:
        base, source = self._subject.base, self._subject.home.source
        source = self._subject.base_paths.get(source, source)
        if base is None or not (base.checkout.top / source).is_file():
            return None
        return Bench(self._plan, self._buffers, self._usual, base, source)

    def _differs_at_base(self, gpu: Gpu, trial: Trial, order: str) -> bool:
        if self._base is None or (control := self._base.run(self._narrow, trial)).stopped:
            return False
        run = self._base.run(gpu, trial, order)
        if run.stopped:
            return run.stopped.status is Status.FAILED
        return self._difference(self._base, trial, control, run) is not None

    def _against_base(self, trial: Trial, run: Run) -> Verdict | None:
        """At wave 32, so that a fix for AMD is no difference. The author may well mean one."""
        if self._base is None:
            return None
        own, control, fault = self._control(self._base, trial)
        if (
            fault
            or own != trial
            or not (found := self._difference(self._base, trial, control, run))
        ):
            return None
        said = f"{found.sentence('at the base', 'now')} Both widths agree, so this may be intended."
        return Verdict("differs", said, "base", case=case_name(trial.case))

    def _without_control(self, trial: Trial, run: Run, fault: str) -> Verdict:
        has_run = not run.stopped or run.stopped.status is Status.FAILED
        case = case_name(trial.case)
        if self._base and (checked := self._control(self._base, trial))[2] == "":
            if not has_run:  # as a port does, which has no branch for NVIDIA
                return self._against_waves(checked[0], checked[1], False, self._base)
            races = "race" in words_of(fault) or "order" in words_of(fault)
            said = f"The base runs cleanly at wave 32, and this does not. {fault}"
            return Verdict("differs", said, "base", races, is_firm=False, case=case)
        lead = "Its run at wave 32 is no control, perhaps because the inputs are guesses. "
        if self._subject.is_stub:
            target = self._subject.project.policy.targets[0].name
            lead = f"For {target} it is a stub, and its run at wave 32 is no control. "
        said = lead * has_run + fault
        return Verdict("inconclusive", said, has_run=has_run, has_control=False, case=case)
