"""The build step's errors and warnings, each on its line."""

from collections.abc import Iterator
from itertools import islice

from waveport.check_state import Annotation
from waveport.report.build import words
from waveport.report.markdown import printable, shortened
from waveport.results import Build

MAX_ANNOTATIONS = 50  # what one request to GitHub takes

_TITLE_CHARACTERS = 255
_LAST_LINE = 2**31 - 1


def build_annotations(build: Build | None) -> tuple[Annotation, ...]:
    """GitHub refuses a whole request for one bad annotation, so such a one is left out."""
    fit = (
        each
        for each in (_annotations(build) if build else ())
        if 1 <= each.start_line <= each.end_line <= _LAST_LINE
        and not {"", ".."} & set(each.path.split("/"))
        and each.path.isprintable()
    )
    return tuple(islice(dict.fromkeys(fit), MAX_ANNOTATIONS))


def _annotations(build: Build) -> Iterator[Annotation]:
    for error in build.errors:
        title = f"Does not build for {', '.join(error.targets)}"
        message = f"error: {error.message}\n{words.confirmation(error)}"
        yield Annotation(error.path, error.line, error.end_line, "failure", *_fit(title, message))
    for warned in build.warnings:
        texts = _fit(f"Wrong result on {', '.join(warned.targets)}", words.wrong_result(warned))
        yield Annotation(warned.path, warned.line, warned.end_line, "warning", *texts)
    for change in build.kernels:
        if change.line and (warning := words.warning(change)):
            title = "New spills" if change.spills_more else "Lower occupancy"
            texts = _fit(f"{title} on {change.target}", f"{change.name} {warning}")
            yield Annotation(change.path, change.line, change.line, "warning", *texts)


def _fit(title: str, message: str) -> tuple[str, str]:
    return shortened(printable(title), _TITLE_CHARACTERS), printable(message).strip()
