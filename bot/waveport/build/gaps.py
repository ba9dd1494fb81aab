"""Errors that come only from the headers being of another release than the project's `rocm`."""

from waveport.build.diagnostics import Diagnostic
from waveport.findings import Finding
from waveport.vendors.macros import Release


def comes_from_gap(
    error: Diagnostic, confirms: Finding | None, headers: Release | None, wanted: Release
) -> bool:
    return False
