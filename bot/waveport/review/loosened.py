"""Checks that a change makes easier to pass. They come from the head, so the summary names them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from waveport.config import Config, ConfigError, parse_config

_DEFAULT_TOLERANCES = {"atol": None, "rtol": 2e-2}  # None: it follows the size of the values
_WHAT_IS_TESTED = ("run", "junit", "source", "launch", "reference", "args")


@dataclass(frozen=True)
class Loosened:
    name: str
    how: str  # our own words and numbers only


def loosened_checks(base: bytes, head: bytes) -> tuple[Loosened, ...]:
    try:
        old, new = parse_config(base), parse_config(head)
    except ConfigError:
        return ()  # the check that reads the file names the fault
    before, after = _by_name(old), _by_name(new)
    renamed = [_nameless(table) for key, table in after.items() if key not in before]
    stops_building = old.build.enabled and not new.build.enabled
    found = [Loosened("build", "switched off")] if stops_building else []
    for key, table in before.items():
        if key in after:
            how = ", ".join(_differences(table, after[key]))
        else:
            how = "" if _nameless(table) in renamed else "removed"
        if how:
            found.append(Loosened(key[1], how))
    return tuple(found)


def _by_name(config: Config) -> dict[tuple[str, str], Mapping[str, Any]]:
    kinds = {"command": config.command, "check": config.check}
    return {(kind, str(t.get("name", ""))): t for kind, tables in kinds.items() for t in tables}


def _nameless(table: Mapping[str, Any]) -> dict[str, Any]:
    return {**table, "name": ""}


def _differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[str]:
    for key, default in _DEFAULT_TOLERANCES.items():
        old, new = before.get(key, default), after.get(key, default)
        if isinstance(old, int | float) and isinstance(new, int | float) and not new <= old:
            yield f"{key} raised from {old} to {new}"
        elif old is None and isinstance(new, int | float) and new != 0:
            yield f"{key} set to {new}"
        elif old is not None and new is None:
            yield f"{key} removed"
    for key, noun in (("cases", "case"), ("bench", "benchmark")):
        old, new = before.get(key, []), after.get(key, [])
        if isinstance(old, list) and isinstance(new, list):
            kept = set(map(_canonical, new))
            if dropped := sum(_canonical(case) not in kept for case in old):
                yield f"{dropped} {noun}{'s' * (dropped > 1)} dropped"
    for key in _WHAT_IS_TESTED:
        if key in before and before[key] != after.get(key):
            yield f"{key} {'changed' if key in after else 'removed'}"
    if before.get("env", {}) != after.get("env", {}):
        yield "env changed"
    if after.get("needs_gpu") and not before.get("needs_gpu"):
        yield "now skipped without a GPU"
    if before.get("emulate") and not after.get("emulate"):
        yield "no longer emulated"
    if before.get("races", True) and not after.get("races", True):
        yield "no longer checked for races"


def _canonical(case: object) -> str:
    return repr(sorted(case.items()) if isinstance(case, dict) else case)
