"""Turns what the compiler said into the parts of a run's result."""

from collections import Counter
from collections.abc import Iterator, Sequence

from waveport.build import hints
from waveport.build.blame import NewError
from waveport.build.confirming import Findings
from waveport.build.diagnostics import Place
from waveport.build.pairs import Pair
from waveport.build.sides import BuildSides
from waveport.cache import digest
from waveport.findings import Effect, Finding, Release
from waveport.results import CompiledFinding, CompilerError

_IN_ASSEMBLY = " (in inline assembly)"


def error_records(
    sides: BuildSides, errors: Sequence[tuple[NewError, Pair]]
) -> list[CompilerError]:
    """One for each place and message, with all its targets."""
    found: dict[tuple[Place, str], CompilerError] = {}
    causes: dict[Place, str] = {}
    for error, pair in errors:  # in the compiler's order, in which a cause comes first
        cause = _cause(error, causes)
        causes.update(dict.fromkeys([*error.diagnostic.trail[:1], error.at], cause))
        key = error.at, error.diagnostic.message
        found[key] = _with_target(found.get(key) or _record(sides, error, pair, cause), pair)
    records: list[CompilerError] = []
    for _, record in sorted(found.items()):
        if records and _continues(records[-1], record):
            records[-1] = records[-1].model_copy(update={"end_line": record.line})
        else:
            records.append(record)
    return records


def at_most(records: Sequence[CompilerError], limit: int) -> tuple[CompilerError, ...]:
    """In their order. The repeats of one cause give way to the first of another."""
    seen: Counter[str] = Counter()
    turns = []
    for index, record in enumerate(records):
        turns.append((seen[record.cause], index))
        seen[record.cause] += 1
    return tuple(records[index] for index in sorted(index for _, index in sorted(turns)[:limit]))


def _cause(error: NewError, earlier: dict[Place, str]) -> str:
    if finding := error.confirms:
        return digest([finding.rule, finding.cause_key])[:16]
    # As where a constant could not be worked out, and each use of it then fails.
    follows = (earlier[place] for place in error.diagnostic.mentions if place in earlier)
    return next(follows, digest(error.diagnostic.message)[:16])


def _record(sides: BuildSides, error: NewError, pair: Pair, cause: str) -> CompilerError:
    finding, diagnostic, compilation = error.confirms, error.diagnostic, pair.recipe.compilation
    places = () if sides.is_added(*error.at) else (*diagnostic.mentions, *diagnostic.trail)
    changed = next((at for at in places if sides.is_own(at.path) and sides.is_added(*at)), None)
    hint = hints.error_hint(diagnostic, compilation, only_amd_sees_it=error.only_amd_sees_it)
    return CompilerError(
        path=sides.shown(error.at.path),
        line=max(1, error.at.line),
        end_line=max(1, error.at.line),
        message=diagnostic.message + _IN_ASSEMBLY * diagnostic.in_assembly,
        targets=(),
        rule=finding.rule if finding else None,
        title=finding.title if finding else None,
        hint=finding.hint if finding else hint,
        cause=cause,
        changed_path=changed and sides.shown(changed.path),
        changed_line=changed and changed.line,
    )


def _with_target(record: CompilerError, pair: Pair) -> CompilerError:
    targets = tuple(dict.fromkeys([*record.targets, pair.target]))
    return record.model_copy(update={"targets": targets})


def _continues(last: CompilerError, current: CompilerError) -> bool:
    """The assembler reports each line of one `asm` statement."""
    alike = all(
        getattr(last, key) == getattr(current, key) for key in ("path", "message", "targets")
    )
    return alike and current.message.endswith(_IN_ASSEMBLY) and current.line == last.end_line + 1


def warning_records(
    sides: BuildSides, pairs: Sequence[Pair], findings: Findings
) -> list[CompilerError]:
    """Those on lines of the change, unless the project has silenced their rule."""
    found: dict[tuple[Place, str], CompilerError] = {}
    for pair in pairs:
        for hazard in pair.head.hazards:
            own = [place for place in hazard.places if sides.is_own(place.path)]
            at = next((place for place in own if sides.is_added(*place)), None)
            if at is None or hazard.places[0] not in own or findings.silences(hazard, own):
                continue
            title, hint = hints.hazard_words(hazard)
            rule = findings.rule_of(hazard)
            record = found.get((at, hazard.kind)) or CompilerError(
                path=sides.shown(at.path),
                line=at.line,
                end_line=at.line,
                message=hazard.message,
                targets=(),
                rule=rule and rule.id,
                title=title,
                hint=hint,
                cause=digest([hazard.kind, hazard.name, at.path])[:16],
            )
            found[at, hazard.kind] = _with_target(record, pair)
    return [record for _, record in sorted(found.items())]


def compiled_findings(
    sides: BuildSides, pairs: Sequence[Pair], findings: Findings, headers: Release | None
) -> Iterator[CompiledFinding]:
    """Findings that foretell a build error, where every source that sees them has built."""
    read = {path for pair in pairs if pair.head.clean for path in _inclusions(pair)}
    changed = {file.head_path for file in sides.change.files}
    for finding in findings.within(sorted(read & changed)):
        if (
            finding.effect is not Effect.BUILD_ERROR
            or not headers
            or headers not in finding.releases
        ):
            continue
        seeing = [pair for pair in pairs if _sees(pair, finding)]
        # Our own headers may have stood in for one that the finding says is missing.
        is_include = finding.at.text.lstrip("# \t").startswith("include")
        forwarded = is_include and any(each.forwards for p in seeing for each in p.recipe.head)
        if seeing and not forwarded and all(pair.head.clean for pair in seeing):
            yield CompiledFinding(
                rule=finding.rule,
                path=sides.shown(finding.at.path),
                line=finding.at.line,
                source=sides.shown(seeing[0].recipe.path),
                targets=tuple(dict.fromkeys(pair.target for pair in seeing)),
            )


def _inclusions(pair: Pair) -> list[str]:
    return list(pair.recipe.compilation.walk.inclusions)


def _sees(pair: Pair, finding: Finding) -> bool:
    inclusion = pair.recipe.compilation.walk.inclusions.get(finding.at.path)
    if inclusion is None:
        return False
    start = inclusion.directives.file.line_start(finding.at.line)
    around = inclusion.choices_around(start)
    # The compiler goes by its own headers' release, and so may have taken another branch.
    by_release = any("VERSION" in word for choice in around for word in choice.conditional.words)
    return not by_release and not any(first <= start < last for first, last in inclusion.dead)
