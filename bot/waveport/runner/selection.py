"""Applies the flags that choose checks, cases and knob values."""

from collections.abc import Sequence

from waveport.checks.knobs import Setting
from waveport.checks.options import OptionError, Options
from waveport.checks.table import Case, Check, case_name
from waveport.runner.declared import Declared, require_a_valid_one


def select(declared: Sequence[Declared], options: Options) -> list[Declared]:
    """Raises `OptionError` or `ConfigError`, so that a wrong choice is refused at once."""
    names = [entry.name for entry in declared]
    for name in options.names:
        _require(name in names, f"--check {name}", "check or command", names)
    entries = [entry for entry in declared if not options.names or entry.name in options.names]
    require_a_valid_one(entries)
    checks = [entry for entry in entries if isinstance(entry, Check)]
    if options.timing is not None:
        launches = [name for check in checks for name in check.launch]
        checks = [check for check in checks if options.timing in check.launch]
        _require(bool(checks), f"--timing {options.timing}", "launch", launches)
    if options.case is not None:
        cases = [case for check in checks for case in (*check.cases, *check.bench)]
        checks = [each for check in checks if (each := _narrowed(check, options.case))]
        _require(bool(checks), f"--case {options.case}", "case", list(map(case_name, cases)))
    knobs = [name for check in checks for name in check.loaded_knobs.knobs]
    for name in options.overrides:
        _require(name in knobs, f"--set {name}", "knob", knobs)
    for check in checks:
        setting_of(check, options)
    return entries if options.case is None and options.timing is None else [*checks]


def setting_of(check: Check, options: Options) -> Setting:
    setting = check.loaded_knobs.defaults
    for name, knob in check.loaded_knobs.knobs.items():
        if name in options.overrides:
            text = options.overrides[name]
            try:
                setting[name] = knob.parse(text)
            except ValueError as error:
                about = f" ({knob.description})" if knob.description else ""
                raise OptionError(f"--set {name}={text}: {name}{about} {error}") from None
    return setting


def _narrowed(check: Check, wanted: str) -> Check | None:
    """A benchmark that is chosen alone keeps every case, as it is timed only if they pass."""
    pairs = {"".join(pair.split()) for pair in wanted.split(",")}

    def matches(case: Case) -> bool:
        return pairs <= set(case_name(case).split(", "))

    cases, bench = list(filter(matches, check.cases)), list(filter(matches, check.bench))
    if not cases and not bench:
        return None
    return check.model_copy(update={"cases": cases or check.cases, "bench": bench})


def _require(found: bool, flag: str, noun: str, known: Sequence[str]) -> None:
    if not found:
        listed = "; ".join(list(dict.fromkeys(known))[:20])
        there = f"There are: {listed}" if known else "There is none"
        raise OptionError(f"{flag}: no such {noun}. {there}")
