"""Whether a run counts as a pass. Worked out from the evidence, never read from the result."""

from enum import StrEnum

from waveport.results import Backend, Build, RunResult, Status


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"
    NO_GPU = "no-gpu"
    NO_TESTS = "no-tests"
    UNAFFECTED = "unaffected"  # nothing ran, because the change can affect no check
    BUILD_ONLY = "build-only"  # no check is declared, and the compiler holds nothing against it


def built_nothing(result: RunResult) -> bool:
    """Whether no source got a verdict, unless the change reaches none that AMD builds."""
    build = result.build
    if build is None or build.status is Status.ERROR:
        return True
    due = [each for each in build.files if not each.nvidia_only]
    return all(each.status == "not-built" for each in due) and bool(due or not result.base)


def falls_short(build: Build | None) -> bool:
    """Whether it had files to build, and either left one unbuilt, lacked something or warns."""
    if build is None or not build.files:
        return False
    if any(each.status == "not-built" and not each.nvidia_only for each in build.files):
        return True
    gaps = build.missing, build.warnings, build.files_left_out
    return build.status is not Status.PASSED or any(gaps)


def judge(result: RunResult, wanted: Backend) -> Verdict:
    """The verdict for someone who asked for the back end `wanted`."""
    if wanted != "emulator" and (result.backend != wanted or result.gpu is None):
        return Verdict.NO_GPU
    build = result.build
    if (build and build.errors) or any(
        entry.status is Status.FAILED or entry.failures or (entry.tests and entry.tests.failed)
        for entry in result.checks
    ):
        return Verdict.FAILED
    if any(each.blames for each in result.inferred):
        return Verdict.FAILED
    if result.error is not None or any(entry.status is Status.ERROR for entry in result.checks):
        return Verdict.ERROR
    if build and build.status in (Status.ERROR, Status.FAILED):
        return Verdict.ERROR
    agree = {each.status for each in result.inferred} - {"inconclusive"} == {"same"}
    agree &= all(entry.unaffected for entry in result.checks)  # they stand in for no declared test
    if wanted == "emulator" and agree and (result.checks or not falls_short(build)):
        return Verdict.PASSED
    if build and not result.checks and (build.files or result.base):
        # Whoever asked for a GPU asked for a test on it.
        return Verdict.BUILD_ONLY if wanted == "emulator" else Verdict.NO_TESTS
    if result.checks and all(
        entry.unaffected and entry.status is Status.SKIPPED for entry in result.checks
    ):
        return Verdict.UNAFFECTED
    if not any(
        entry.status is Status.PASSED and entry.tests and entry.tests.ran for entry in result.checks
    ):
        return Verdict.NO_TESTS
    return Verdict.PASSED
