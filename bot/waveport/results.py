"""The record of one run: what `waveport run --format json` prints and the runner uploads.

It is written beside pull-request code and read by the server, so every size is bounded. Unknown
keys are ignored: a newer runner can add evidence without breaking an older server, and `version`
changes only when an existing key changes its meaning.
"""

import json
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

ARTIFACT_NAME = "waveport-result"
ARTIFACT_MEMBER = "result.json"

MAX_RESULT_BYTES = 8 * 2**20
MAX_ENTRIES = 200
MAX_FAILURES = 50
MAX_BENCHMARKS = 500
MAX_CASES = 500
MAX_INFERRED = 300
MAX_EXAMPLES = 5
MAX_BUILD_ROWS = 500
NAME_CHARACTERS = 300
TEXT_CHARACTERS = 2000
OUTPUT_CHARACTERS = 4000


def _clipped_to(limit: int) -> AfterValidator:
    return AfterValidator(lambda text: text if len(text) <= limit else text[: limit - 1] + "…")


Name = Annotated[str, _clipped_to(NAME_CHARACTERS)]
Text = Annotated[str, _clipped_to(TEXT_CHARACTERS)]
Count = Annotated[int, Field(ge=0, lt=2**63)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]

Backend = Literal["hip", "cuda", "emulator"]


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"  # it ran, and the code under test is wrong
    ERROR = "error"  # it gave no answer
    SKIPPED = "skipped"


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="ignore")


class Device(_Record):
    vendor: Literal["amd", "nvidia"]
    name: Name
    architecture: Name | None = None  # "gfx942"
    count: Count = 1
    rocm: Name | None = None
    detected_by: Name


class Tally(_Record):
    passed: Count = 0
    failed: Count = 0
    skipped: Count = 0

    @property
    def ran(self) -> int:
        return self.passed + self.failed


class Failure(_Record):
    name: Name
    message: Text = ""


class WrongElement(_Record):
    """One wrong element. Values are text, as JSON has no NaN and no 64-bit integer."""

    index: Annotated[tuple[Count, ...], Field(max_length=64)]
    got: Name
    expected: Name


class Mismatch(_Record):
    """How one output differs from what was expected."""

    output: Name
    count: Count
    total: Count
    largest_error: Amount | None = None  # among the pairs in which both values are finite
    examples: Annotated[tuple[WrongElement, ...], Field(max_length=MAX_EXAMPLES)] = ()


class CaseResult(_Record):
    name: Name
    wave: Count | None = None  # the emulated width; None on any other back end
    target: Name | None = None  # the AMD GPU that was emulated; None for NVIDIA's
    status: Status
    reason: Text = ""
    mismatches: Annotated[tuple[Mismatch, ...], Field(max_length=MAX_FAILURES)] = ()


class Reproduced(_Record):
    """A finding about wave width, in a kernel that is right at wave 32 and wrong at wave 64."""

    rule: Name
    path: Name
    line: Count
    title: Text
    case: Name
    evidence: Text


class Comparison(_Record):
    """A time against another: `ratio` is above 1 where it takes longer."""

    other_seconds: Amount
    ratio: Amount
    low: Amount  # the 99% confidence interval of `ratio`
    high: Amount
    change: Literal["slower", "faster", "none"]


class Benchmark(_Record):
    name: Name
    part: Name | None = None  # one launch of several
    seconds: Amount  # the time of one iteration; the median, where it was repeated
    best_seconds: Amount | None = None
    slowest_seconds: Amount | None = None
    samples: Count = 1
    bytes_per_second: Amount | None = None
    items_per_second: Amount | None = None
    flops_per_second: Amount | None = None
    peak_bytes_per_second: Amount | None = None
    peak_flops_per_second: Amount | None = None
    against_base: Comparison | None = None


class Tuning(_Record):
    settings: Count  # that the knobs allow
    tried: Count
    rejected: Count  # wrong, or did not build
    best: Text  # "BLOCK=512"
    default: Text
    seconds: Amount  # the geometric mean over the benchmarks, with `best`
    against_default: Comparison | None = None  # None: the default is the fastest


class Knobs(_Record):
    loaded: Count
    skipped: Count
    setting: Text = ""


class Entry(_Record):
    """The outcome of one `[[command]]` or `[[check]]`."""

    name: Name
    kind: Name = "command"  # open-ended, so that an older server can list a newer kind
    status: Status
    reason: Text = ""  # why it did not pass
    seconds: Amount | None = None
    tests: Tally | None = None  # None where nothing but a benchmark was asked for
    failures: Annotated[tuple[Failure, ...], Field(max_length=MAX_FAILURES)] = ()
    benchmarks: Annotated[tuple[Benchmark, ...], Field(max_length=MAX_BENCHMARKS)] = ()
    benchmarks_left_out: Count = 0
    output: Annotated[str, _clipped_to(OUTPUT_CHARACTERS)] = ""  # its end, unless it passed
    unaffected: bool = False  # skipped because the change cannot affect it
    invalid: bool = False  # an error because its table is wrong
    cases: Annotated[tuple[CaseResult, ...], Field(max_length=MAX_CASES)] = ()
    reproduced: Annotated[tuple[Reproduced, ...], Field(max_length=MAX_FAILURES)] = ()
    kernels: Annotated[tuple[Name, ...], Field(max_length=MAX_CASES)] = ()  # known to have run
    knobs: Knobs | None = None
    tuning: Tuning | None = None
    warnings: Annotated[tuple[Text, ...], Field(max_length=MAX_FAILURES)] = ()


class Inferred(_Record):
    """What drafted checks said of a kernel that has none of its own. It is always emulated."""

    kernel: Name
    path: Name
    line: Count
    status: Literal["same", "differs", "inconclusive"]
    reason: Text
    against: Literal["wave", "base"] | None = None  # what it differs from
    blames: bool = False  # the change is at fault, and the run fails
    launch: Text = ""
    case: Name = ""
    reproduced: Annotated[tuple[Reproduced, ...], Field(max_length=MAX_FAILURES)] = ()


class BuiltFile(_Record):
    path: Name
    status: Literal["built", "failed", "not-built"]
    reason: Text = ""  # why it was not built
    lacks: bool = False  # it needs something that `Build.missing` names
    nvidia_only: bool = False


class Missing(_Record):
    """Something that the machine lacks for a build."""

    what: Name  # "hipBLAS"
    command: Text = ""  # that gets it
    files: Count = 0  # that need it


class CompilerError(_Record):
    """An error or a warning that the change brought. `rule` is of the finding that it confirms."""

    path: Name
    line: Count
    end_line: Count
    message: Text
    targets: Annotated[tuple[Name, ...], Field(max_length=MAX_FAILURES)]
    rule: Name | None = None
    title: Text | None = None
    hint: Text | None = None
    cause: Name = ""  # the same in all that have one cause
    changed_path: Name | None = None  # a line of the change that led to it, where its own is not
    changed_line: Count | None = None


class CompiledFinding(_Record):
    """A finding that foretells a build error, in code that did compile."""

    rule: Name
    path: Name
    line: Count
    source: Name  # that was compiled
    targets: Annotated[tuple[Name, ...], Field(max_length=MAX_FAILURES)]


class Usage(_Record):
    """A kernel's resources, named as `waveport inspect` names them."""

    vgprs: Count
    agprs: Count
    sgprs: Count
    lds_bytes: Count
    scratch_bytes: Count
    vgpr_spills: Count
    sgpr_spills: Count
    occupancy: Count | None
    limited_by: Name | None


class KernelChange(_Record):
    name: Name  # demangled
    target: Name
    path: Name
    line: Count | None = None  # looked for only where it got worse
    before: Usage | None  # None: it is new, or there is no base that builds
    after: Usage | None  # None: it is gone

    @property
    def spills_more(self) -> bool:
        old, new = self.before, self.after
        vector, scalar = (old.vgpr_spills, old.sgpr_spills) if old else (0, 0)
        return new is not None and (new.vgpr_spills > vector or new.sgpr_spills > scalar)

    @property
    def loses_occupancy(self) -> bool:
        old, new = self.before, self.after
        return bool(old and new and 0 < (new.occupancy or 0) < (old.occupancy or 0))


class Build(_Record):
    """What the compiler said of the change. No kernel ran for it."""

    status: Status = Status.SKIPPED
    reason: Text = ""
    compiler: Name | None = None  # None: there is none
    headers: Name | None = None  # their release of ROCm, as "7.2"
    torch: Name | None = None  # its version, where an extension was built
    missing: Annotated[tuple[Missing, ...], Field(max_length=MAX_FAILURES)] = ()
    targets: Annotated[tuple[Name, ...], Field(max_length=MAX_FAILURES)] = ()
    compile_commands: Name | None = None  # where the flags came from
    files: Annotated[tuple[BuiltFile, ...], Field(max_length=MAX_BUILD_ROWS)] = ()
    files_left_out: Count = 0
    errors: Annotated[tuple[CompilerError, ...], Field(max_length=MAX_FAILURES)] = ()
    errors_left_out: Count = 0
    warnings: Annotated[tuple[CompilerError, ...], Field(max_length=MAX_FAILURES)] = ()
    compiled: Annotated[tuple[CompiledFinding, ...], Field(max_length=MAX_FAILURES)] = ()
    kernels: Annotated[tuple[KernelChange, ...], Field(max_length=MAX_BUILD_ROWS)] = ()
    kernels_left_out: Count = 0
    kernels_unchanged: Count = 0


class RunResult(_Record):
    version: Literal[1] = 1
    job: Name | None = None
    sha: Name | None = None
    backend: Backend
    device: Device | None = None  # None: no GPU took part
    simulated: Name | None = None  # the architecture that a simulator stood in for
    error: Text | None = None  # why nothing could run
    base: Name | None = None  # the merge base
    prefix: Text | None = None  # what each program was started through
    reproduce: Text | None = None  # a command line
    checks: Annotated[tuple[Entry, ...], Field(max_length=MAX_ENTRIES)] = ()
    inferred: Annotated[tuple[Inferred, ...], Field(max_length=MAX_INFERRED)] = ()
    inferred_left_out: Count = 0
    build: Build | None = None  # None: none was asked for

    @property
    def gpu(self) -> Device | None:
        """The GPU behind this result. A device that its back end cannot drive is none."""
        vendor = {"hip": "amd", "cuda": "nvidia"}.get(self.backend)
        return self.device if self.device and self.device.vendor == vendor else None

    @property
    def claimed(self) -> Backend:
        """What to judge it as, where nobody asked for a GPU. A simulator is none."""
        return "emulator" if self.simulated else self.backend

    @property
    def has_invalid_table(self) -> bool:
        return any(entry.invalid for entry in self.checks)

    def to_json(self) -> str:
        """Within `MAX_RESULT_BYTES`: details go before a status or a count does."""
        result, keep = self, MAX_BENCHMARKS
        while len((text := result.model_dump_json(indent=2)).encode()) >= MAX_RESULT_BYTES:
            keep //= 2
            checks = tuple(_abridged(entry, keep) for entry in self.checks)
            inferred = tuple(
                each.model_copy(update={"reproduced": each.reproduced[: keep // 100]})
                for each in self.inferred
            )
            result = self.model_copy(update={"checks": checks, "inferred": inferred})
        return text + "\n"


def _abridged(entry: Entry, keep: int) -> Entry:
    left_out = entry.benchmarks_left_out + len(entry.benchmarks[keep:])
    return entry.model_copy(
        update={
            "failures": entry.failures[:keep],
            "cases": entry.cases[:keep],
            "reproduced": entry.reproduced[:keep],
            "kernels": entry.kernels[:keep],
            "warnings": entry.warnings[:keep],
            "benchmarks": entry.benchmarks[:keep],
            "benchmarks_left_out": left_out,
        }
    )


class InvalidResultError(ValueError):
    """Its message is one sentence of our own, and quotes nothing of the document."""


def parse_result(content: bytes, *, job: str | None, sha: str) -> RunResult:
    """Reads an uploaded result, and accepts it only for the job and commit that were asked for."""
    if len(content) > MAX_RESULT_BYTES:
        raise InvalidResultError(f"The result is larger than {MAX_RESULT_BYTES // 2**20} MiB.")
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        raise InvalidResultError("The result is not JSON.") from None
    if not isinstance(document, dict) or document.get("version") != 1:
        raise InvalidResultError("The result is not of version 1, the one this server reads.")
    try:
        result = RunResult.model_validate_json(content, strict=True)
    except ValidationError as error:
        key = ".".join(map(str, error.errors()[0]["loc"])) or "its top level"
        raise InvalidResultError(f"The result is malformed at {key}.") from None
    if (result.job, result.sha) != (job, sha):
        raise InvalidResultError("The result belongs to another job or commit.")
    return result
