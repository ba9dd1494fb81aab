"""Compares a candidate at wave 64 with the base at wave 32, by tests and by inferred checks."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import takewhile
from typing import NamedTuple

from waveport.build.diagnostics import Diagnostic, Place
from waveport.checks.infer.kernels import Kernel, kernels_in
from waveport.checks.infer.trial import infer
from waveport.checks.sources import Checkout
from waveport.emulate.outcome import Emulation, Verdict
from waveport.emulate.proposal import propose_command
from waveport.emulate.session import CannotRunError, Request, emulate
from waveport.process import scrubbed_environment
from waveport.project.project import Project
from waveport.results import Inferred
from waveport.runner.declared import Command
from waveport.trees.folder import FolderTree
from waveport.verify.candidate import Candidate, copy_of
from waveport.verify.evidence import Evidence, Outcome, listed, not_run

SECONDS = 180  # for tests that were only guessed, and again for all inferred checks together


class _Tests(NamedTuple):
    name: str
    folder: str  # in the tree
    request: Request


class Comparison:
    def __init__(
        self,
        base: Checkout,
        candidate: Candidate,
        edited: Project,
        progress: Callable[[str], None],
    ) -> None:
        self._base = base
        self._candidate = candidate
        self._edited = edited
        self._progress = progress

    def evidence(self) -> Evidence:
        """Inferred checks take the kernels that no passing test reached."""
        sources = self._candidate.sources
        kernels = kernels_in(self._edited, sorted(self._edited.includes.reached_by(sources)))
        tested, reached = list[Evidence](), set[str]()
        for tests in self._tests():
            evidence, names = self._by_tests(tests)
            tested.append(evidence)
            reached |= names
        outcomes = {each.outcome for each in tested}
        rest = [kernel for kernel in kernels if kernel.name not in reached]
        if Outcome.FAILED in outcomes or (tested and not rest):
            return Evidence.of_all(tested)
        if not rest:
            return not_run("No kernel was found to compare.")
        inferred = self._by_inferred_checks(rest)
        detail = Evidence.of_all([*tested, inferred]).detail
        if inferred.outcome is Outcome.NOT_RUN and outcomes == {Outcome.PASSED}:
            return Evidence(Outcome.PASSED, detail, is_whole=False)
        return Evidence(inferred.outcome, detail, inferred.errors)

    def _tests(self) -> Iterator[_Tests]:
        """Those of waveport.toml, or else of Make and CMake. A guessed pytest can take hours."""
        candidate = self._candidate
        if candidate.originals:  # the build still compiles the originals
            return
        for command in candidate.commands:
            yield _Tests(f"`{command.name}`", self._base.path_of("."), _request_of(command))
        for build in () if candidate.commands else candidate.builds:
            prefix = build.path.rpartition("/")[0] + "/" * (build.folder != ".")
            words = propose_command(self._edited.tree, prefix, build.settings)
            if words and build.system != "setup.py" and "pytest" not in words:
                request = Request(words, scrubbed_environment(), SECONDS)
                yield _Tests(build.path, build.folder, request)

    def _by_tests(self, tests: _Tests) -> tuple[Evidence, set[str]]:
        """Also the kernels that they vouch for."""
        self._progress(f"Emulating the tests of {tests.name}")
        subject = f"The tests of {tests.name}"
        try:
            after = self._emulated(tests, self._candidate.edits, (32, 64))
            narrow, wide = after.runs
            if after.verdict is Verdict.PASSED:
                said = f"{subject} pass in emulation, at wave 32 and at wave 64."
                return Evidence(Outcome.PASSED, said), set(wide.kernel_names)
            if after.verdict is Verdict.FAILS_ON_AMD or after.fail_only_at_64:
                return _failed(f"{subject} pass at wave 32 and fail at wave 64.", after, 64), set()
            if narrow.status == "failed":
                if self._emulated(tests, {}, (32,)).verdict is Verdict.PASSED:
                    return _failed(f"{subject} pass only without the edits.", after, 32), set()
                return not_run(f"{subject} fail in emulation without the edits too."), set()
            return not_run(f"{subject} gave no verdict. {after.reason}"), set()
        except CannotRunError as error:
            return not_run(f"{subject} were not run: {error}."), set()

    def _emulated(
        self, tests: _Tests, edits: Mapping[str, bytes], waves: Sequence[int]
    ) -> Emulation:
        request = tests.request
        inside = ("sh", "-c", 'cd "$0" && exec "$@"', tests.folder, *request.command)
        request = Request(inside, request.environment, request.timeout, races=request.races)
        with copy_of(self._base, self._base.project.tree.paths(), edits) as copy:
            return emulate(copy, request, waves=waves, policy=self._edited.policy)

    def _by_inferred_checks(self, kernels: Sequence[Kernel]) -> Evidence:
        deadline = time.monotonic() + SECONDS
        in_time = takewhile(lambda _: time.monotonic() < deadline, kernels)
        with self._edited_checkout() as head:
            originals = self._candidate.originals
            verdicts = infer(head, in_time, self._base, originals, progress=self._progress)
        differing = [each for each in verdicts if each.status == "differs"]
        errors = tuple(
            Diagnostic(f"`{each.kernel}`: {each.reason}", [Place(each.path, each.line)])
            for each in differing
        )
        same = sum(each.status == "same" for each in verdicts)
        outcome = Outcome.PASSED if same == len(kernels) else Outcome.NOT_RUN
        detail = " ".join(_sentences(verdicts, same, len(kernels)))
        return Evidence(Outcome.FAILED if differing else outcome, detail, errors)

    @contextmanager
    def _edited_checkout(self) -> Iterator[Checkout]:
        """Without the sources that were replaced, so that no header is built through one."""
        base, edits = self._base, self._candidate.edits
        paths = set(base.project.tree.paths()).difference(self._candidate.originals.values())
        with copy_of(base, paths, edits) as copy:
            tree = FolderTree(copy, paths.union(edits, base.project.tree.links()))
            yield Checkout(copy, copy, Project(tree, base.project.policy, like=base.project))


def _request_of(command: Command) -> Request:
    environment = scrubbed_environment(command.pass_env) | command.env
    return Request(command.run, environment, command.timeout, races=command.races)


def _failed(said: str, emulation: Emulation, wave: int) -> Evidence:
    run = emulation.at(wave)
    assert run
    failing = emulation.fail_only_at_64 if wave == 64 else run.tests
    errors = [
        Diagnostic(
            f"The test `{test.name}` fails at wave {wave}. {test.message}".strip(),
            [Place(kernel.path, kernel.line) for kernel in test.kernels],
        )
        for test in failing
        if test.message
    ]
    return Evidence(Outcome.FAILED, said, tuple(errors or [Diagnostic(f"{said} {run.reason}")]))


def _sentences(verdicts: Sequence[Inferred], same: int, total: int) -> Iterator[str]:
    yield f"Inferred checks show the results of wave 32 for {same:,} of {total:,} kernels."
    if differing := [each.kernel for each in verdicts if each.status == "differs"]:
        yield f"Other results: {listed(differing)}."
    if unknown := [each for each in verdicts if each.status == "inconclusive"]:
        reason, *others = {each.reason for each in unknown}
        why = "`waveport run --infer` says why." if others else reason
        yield f"Not compared: {listed(each.kernel for each in unknown)}. {why}"
    if late := total - len(verdicts):
        yield f"Time ran out before the last {late:,}; `waveport run --infer` takes them all."
