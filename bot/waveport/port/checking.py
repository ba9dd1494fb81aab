"""A port checks itself: it takes what the compiler can mend, and lists what it cannot."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from waveport.build.diagnostics import Diagnostic
from waveport.build.source import edits_of as fix_its_of
from waveport.checks.sources import Checkout
from waveport.findings import Effect, Severity
from waveport.port.amending import candidate_of, rewritten
from waveport.port.headers import CUB, float_header
from waveport.port.mends import for_amd_alone
from waveport.port.repair import Repairer
from waveport.port.result import Attempt, Leftover, Port, PortRun
from waveport.port.rewrites import Rewrite
from waveport.port.stand_ins import STAND_INS
from waveport.port.typenames import template_keywords
from waveport.project.files import may_be_gpu_file
from waveport.runner.declared import Command
from waveport.vendors.hipnames import hip_header, hip_name
from waveport.verify.evidence import Outcome, Verified
from waveport.verify.gate import Verification, verify

MAX_ROUNDS = 4

# Each only spells out what nvcc assumes. A guess at a misspelt name is not among them.
_SAFE_FIX = re.compile(
    r"missing 'typename'|(?:use|missing) 'template' keyword|explicit qualification required"
    r"|requires a space between literal and identifier"
    r"|template specialization requires 'template<>'"
)
_NAMED = re.compile(r"(?:no matching function for call to|call to) '(\w+)'")
_FOR_A_PERSON = "The compiler says so for AMD. Mend it between `#ifdef __HIPCC__` and `#else`."


def checked(
    make: Callable[[Collection[str]], Port],
    base: Checkout,
    commands: Sequence[Command],
    seconds: int | None,
    repairer: Repairer | None,
    progress: Callable[[str], None],
) -> PortRun:
    """`make` ports anew, given the names of CUDA's that the compiler missed."""

    def gate(port: Port) -> Verification:
        candidate = replace(candidate_of(port), commands=commands)
        return verify(base, candidate, seconds=seconds, progress=progress)

    port, verification = with_compilers_help(make, gate)
    attempts: list[Attempt] = []
    if repairer:
        port, verification, attempts = repairer.repaired(port, verification, gate, progress)
    port, verified = _judged(port, verification)
    return PortRun(port, verified, attempts=tuple(attempts))


def with_compilers_help(
    make: Callable[[Collection[str]], Port], gate: Callable[[Port], Verification]
) -> tuple[Port, Verification]:
    port, missed = make(()), set[str]()
    verification = gate(port)
    for _ in range(MAX_ROUNDS):
        errors = verification.amd_build.errors
        if new := set(_missed_names(errors)) - missed:
            missed |= new
            better = make(missed)
            if better.written == port.written:
                continue
        else:
            safe = (error for error in errors if _SAFE_FIX.search(error.message))
            edited = verification.edited
            fixes = (fix_its_of(e, edited.tree) or template_keywords(e, edited) for e in safe)
            rewrites = [
                Rewrite("the compiler's own fixes", tuple(edits)) for edits in fixes if edits
            ]
            sources = {file.path for file in port.files if may_be_gpu_file(file.path)}
            rewrites = rewrites or list(for_amd_alone(errors, edited, sources))
            if not rewrites:
                break
            better = rewritten(port, verification.base.project.tree, rewrites)
        port, verification = better, gate(better)
    return port, verification


def _missed_names(errors: Iterable[Diagnostic]) -> Iterator[str]:
    for error in errors:
        called = _NAMED.match(error.message)
        name = error.undeclared_name or (called[1] if called else "")
        is_supplied = name in ("min", "max", CUB.name) or name in STAND_INS or float_header(name)
        if is_supplied or (not called and hip_name(name)):
            yield name
        elif error.missing_header and hip_header(error.missing_header):
            yield error.missing_header


def _judged(port: Port, verification: Verification) -> tuple[Port, Verified]:
    """What is left is what the compiler and the emulator say, and what only reading shows."""
    verified = Verified(verification.amd_build, verification.nvidia_build, verification.emulation)
    leftovers, notes = list(port.leftovers), list(port.notes)
    if verified.amd_build.outcome is Outcome.PASSED or verified.amd_build.only_unlinked:
        unreached = [
            left
            for left in leftovers
            if left.effect is Effect.BUILD_ERROR and left.rule not in ("build-file", "build-macro")
        ]
        leftovers = [left for left in leftovers if left not in unreached]
        aside = "The build that was checked does not reach this. "
        notes += (
            replace(left, severity=Severity.NOTE, hint=aside + left.hint) for left in unreached
        )
    known = {(left.path, left.line) for left in leftovers if left.effect is Effect.BUILD_ERROR}
    for error in verified.amd_build.errors:
        left = _leftover(error, port, "build-error", _FOR_A_PERSON, Effect.BUILD_ERROR)
        if (left.path, left.line) not in known:
            known.add((left.path, left.line))
            leftovers.append(left)
    for error in verified.emulation.errors:
        hint = "In emulation, the port does not give what the original gives at wave 32."
        leftovers.append(_leftover(error, port, "results-differ", hint, Effect.WRONG_RESULT))
    return replace(port, leftovers=tuple(sorted(leftovers)), notes=tuple(notes)), verified


def _leftover(error: Diagnostic, port: Port, rule: str, hint: str, effect: Effect) -> Leftover:
    """At the first of its places that is the project's."""
    own = (place for place in error.trail if not place.path.startswith("/"))
    path, line = next(own, (port.sources[0], 1))
    return Leftover(path, line, rule, Severity.CRITICAL, error.message, hint, effect)
