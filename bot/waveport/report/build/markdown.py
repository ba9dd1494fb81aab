"""The build step as Markdown and as plain lines. All its text is untrusted."""

from collections.abc import Iterator

from waveport.report.build import words
from waveport.report.markdown import code, prose, shortened, table, text
from waveport.report.wording import MAX_OTHER_PLACES, counted, in_words
from waveport.results import Build

SHOWN_ERRORS = 20
SHOWN_FILES = 20
SHOWN_KERNELS = 40

_SHOWN_WARNINGS = 10
_NAME_CHARACTERS = 160
_MESSAGE_CHARACTERS = 400


def build_blocks(build: Build, *, has_base: bool, titled: bool) -> Iterator[str]:
    yield "### Build"
    if titled:
        yield f"{text(words.headline(build))}."
    if build.reason:
        yield text(build.reason)
    if build.missing:
        yield "\n".join(_missing_items(build))
    if build.errors:
        yield "\n".join(_error_items(build))
    if build.warnings:
        yield "\n".join(_warning_items(build))
    worse = [change for change in build.kernels if words.warning(change)]
    for change in worse[:_SHOWN_WARNINGS]:
        yield f"⚠️ {_name(change.name)} {text(words.warning(change))}"
    if build.kernels:
        yield _kernel_table(build, has_base)
    yield from filter(None, [words.left_out(build, SHOWN_KERNELS)])
    if unbuilt := words.unexplained(build):
        items = [
            f"- {code(each.path)}: {text(shortened(each.reason, _MESSAGE_CHARACTERS))}"
            for each in unbuilt[:SHOWN_FILES]
        ]
        more = len(unbuilt[SHOWN_FILES:])
        yield "Not built, and not held against the change:"
        yield "\n".join(items + [f"- And {counted(more, 'more file')}."] * bool(more))
    yield from filter(None, [words.beyond_limit(build)])
    yield from filter(None, [text(words.provenance(build))])


def _missing_items(build: Build) -> Iterator[str]:
    for each in build.missing[:SHOWN_FILES]:
        command = shortened(each.command, _MESSAGE_CHARACTERS)
        yield f"- {text(words.lack(each))}" + (f" To get it: {code(command)}" if command else "")


def _warning_items(build: Build) -> Iterator[str]:
    for each in build.warnings[:SHOWN_ERRORS]:
        said = prose(shortened(words.wrong_result(each), _MESSAGE_CHARACTERS))
        yield f"- ⚠️ {code(f'{each.path}:{each.line}')}: {said}"
    if more := len(build.warnings[SHOWN_ERRORS:]):
        yield f"- And {counted(more, 'more warning')}."


def _error_items(build: Build) -> Iterator[str]:
    groups = words.by_cause(build.errors)
    for group in groups[:SHOWN_ERRORS]:
        error = group[0]
        only = f" ({text(', '.join(error.targets))})" if error.targets != build.targets else ""
        message = code(shortened(error.message, _MESSAGE_CHARACTERS))
        yield f"- ❌ {code(f'{error.path}:{error.line}')}{only}: {message}"
        if others := words.other_places(group):
            yield f"  The same cause: {in_words(list(map(code, others)), MAX_OTHER_PLACES)}."
        if error.rule or error.hint:
            yield f"  {prose(shortened(words.confirmation(error), _MESSAGE_CHARACTERS))}"
    if more := sum(map(len, groups[SHOWN_ERRORS:])) + build.errors_left_out:
        yield f"- And {counted(more, 'more error')}."


def _kernel_table(build: Build, has_base: bool) -> str:
    rows = []
    for change in build.kernels[:SHOWN_KERNELS]:
        state = words.state(change, has_base=has_base)
        name = _name(change.name) + (f" ({state})" if state else "")
        target = text(change.target) if len(build.targets) > 1 else ""
        rows.append([name, target, *words.cells(change)])
    header = ["Kernel", "Target", *words.COLUMNS]
    used = [column for column in range(len(header)) if any(row[column] for row in rows)]
    return table([header[c] for c in used], [[row[c] for c in used] for row in rows])


def _name(name: str) -> str:
    return code(shortened(name, _NAME_CHARACTERS))


def build_lines(build: Build, *, has_base: bool) -> Iterator[tuple[str, str]]:
    """Plain text for the terminal, each line with its style."""
    yield build.reason, ""
    for lacked in build.missing:
        yield words.lack(lacked) + f" To get it: {lacked.command}" * bool(lacked.command), "yellow"
    for group in words.by_cause(build.errors):
        error = group[0]
        yield f"{error.path}:{error.line}: {error.message} [{', '.join(error.targets)}]", "red"
        if others := words.other_places(group):
            yield f"  The same cause: {', '.join(others)}.", ""
        yield f"  {words.confirmation(error)}", ""
    if build.errors_left_out:
        yield f"And {counted(build.errors_left_out, 'more error')}.", "red"
    for warned in build.warnings:
        yield f"{warned.path}:{warned.line}: {warned.message}", "yellow"
        yield f"  {words.wrong_result(warned)}", ""
    for change in build.kernels[:SHOWN_KERNELS]:
        state = words.state(change, has_base=has_base)
        yield f"{change.name} [{change.target}] {state}".rstrip(), ""
        if warning := words.warning(change):
            yield f"  It {warning}", "yellow"
        facts = zip(words.COLUMNS, words.cells(change), strict=True)
        yield "  " + "; ".join(f"{name}: {cell}" for name, cell in facts if cell), "dim"
    yield words.left_out(build, SHOWN_KERNELS), ""
    for each in words.unexplained(build):
        yield f"{each.path} was not built. {each.reason}", "dim"
    yield words.beyond_limit(build), ""
    yield words.provenance(build), "dim"
