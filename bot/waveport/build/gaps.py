"""Errors that come only from the headers being of another release than the project's `rocm`."""

import re

from waveport.build.diagnostics import Diagnostic
from waveport.findings import Finding, Release, Releases
from waveport.vendors.absent import GROUP_ALGORITHMS, REMOVED_NAMES, by_header, by_name
from waveport.vendors.hipnames import first_release
from waveport.vendors.macros import WAVEFRONT_MACROS, WAVEFRONT_MACROS_GONE
from waveport.vendors.vocabulary import REDUCTIONS

_MEMBER = re.compile(r"no (?:member|template|type) named '(\w+)'")
_WARP_SIZE_VARIES_FROM = _SYNC_FORMS_FROM = (7, 0)


def comes_from_gap(
    error: Diagnostic, confirms: Finding | None, headers: Release, wanted: Release
) -> bool:
    """Whether the release `headers` has this error, and the release `wanted` would not."""
    known = (confirms and confirms.releases, _releases_with(error))
    return any(headers in each and wanted not in each for each in known if each)


def _releases_with(error: Diagnostic) -> Releases | None:
    member = _MEMBER.match(error.message)
    name = member[1] if member else error.undeclared_name or ""
    if name in REMOVED_NAMES:
        return Releases(since=REMOVED_NAMES[name].release)
    if name in WAVEFRONT_MACROS:
        return Releases(since=WAVEFRONT_MACROS_GONE)
    if name == "__syncwarp" or name in REDUCTIONS:
        return Releases(before=_SYNC_FORMS_FROM)
    feature = by_header(*GROUP_ALGORITHMS).get(error.missing_header or "")
    if "cooperative_groups" in error.message:
        feature = feature or by_name(*GROUP_ALGORITHMS).get(name)
    if arrival := feature.since if feature else first_release(name):
        return Releases(before=arrival)
    of_warp_size = any(at.path.endswith("/amd_warp_functions.h") for at in error.mentions)
    if of_warp_size and "constant expression" in error.message:
        return Releases(since=_WARP_SIZE_VARIES_FROM)
    return None
